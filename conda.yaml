# The dependencies are the package's own, at the tested versions. The entry points run the code in the
# project's folder, not the copy that this installs.
name: ensemble-study
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - .
