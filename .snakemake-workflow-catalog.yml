usage:
  mandatory-flags:
    desc: Install the package first, with 'make install' or 'pip install .' in a clone.
    flags: ""
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: false
