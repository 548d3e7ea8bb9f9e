seed: 7
scoring: {bootstrap: 20}
report: {audio_examples: 0}
benchmarks:
- name: steps
  corpus: {kind: table, path: data/clips.csv}
  noise: {kind: folder, path: data/noise}
  impulse_responses: {kind: folder, path: data/rooms}
  clip: {seconds: 0.12}
  conditions:
  - noise: {snr_db: 10}
  - noise: {snr_db: 10, source: babble, talkers: 2}
  - mixed: {share: 1, two_noises: 1}
  - trim
  - name: colours
    chain:
    - noise: {snr_db: -5, level: active}
    - noise: {snr_db: 35, source: white}
    - noise: {snr_db: 10, source: pink}
    - noise: {snr_db: 10, source: brown}
  - name: filters
    chain:
    - lowpass: {cutoff_hz: 4000}
    - highpass: {cutoff_hz: 300}
    - bandpass: {low_hz: 500, high_hz: 2000}
    - telephone
    - resample: {rate_hz: 11025}
  - name: codecs
    chain:
    - codec: {name: g711_mulaw}
    - codec: {name: g711_alaw}
    - codec: {name: g722}
    - codec: {name: gsm}
  - name: rooms
    chain:
    - reverb
    - reverb: {rt60_seconds: 0.6}
  - name: faults
    chain:
    - packet_loss: {rate: 0.1}
    - packet_loss: {rate: 0.2, burst_packets: 4, concealment: repeat}
    - clipping: {fraction: 0.1}
    - clipping: {below_peak_db: 12}
    - gain: {gain_db: -10}
- name: vocoded
  corpus: {kind: table, path: data/real.csv}
  vocoders: [griffin_lim, lpc]
  clip: {seconds: 0.06}
  features: [logmel]
- name: hybrid
  corpus:
    kind: table
    path: data/real.csv
    where: {split: test}
  vocoders: [griffin_lim, lpc]
  classes:
    cloned: [griffin_lim]
    generated: [lpc]
  hybrids:
    seconds: [0.16, 0.18]
    fade_ms: 2
    per_clip: 0.5
detectors:
- name: loudness
  command: python score.py {manifest} {scores}
  higher_is: bonafide
  inputs: [score.py]
  benchmarks: [steps, hybrid]
- name: baseline
  builtin: mel_linear
  benchmarks: [vocoded]
- name: imported
  scores: data/scores.txt
  higher_is: spoof
  benchmarks: [vocoded]
