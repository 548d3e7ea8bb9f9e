import sys

from spoofbench.cli import main

sys.exit(main())
