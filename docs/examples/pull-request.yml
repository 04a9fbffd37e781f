# Fails a pull request that makes a program slower or bigger, and says why in the job's summary.
# Copy it to .github/workflows/, and change PROGRAM, ARGUMENTS and the two build commands.
name: Performance

on: pull_request

permissions:
  contents: read

env:
  PROGRAM: build/app
  ARGUMENTS: --self-test

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # Both sides run in one job, interleaved: times from two runners would compare the runners.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v4
        with:
          path: head

      # Set the repository variable ASSAY_REPOSITORY to the OWNER/NAME of a copy of assay's source.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ASSAY_REPOSITORY }}
          path: assay
      - name: Install assay
        run: |
          sudo assay/scripts/install-packages build
          cmake -S assay -B assay/build -DASSAY_TESTS=OFF
          cmake --build assay/build -j "$(nproc)"
          sudo cmake --install assay/build

      - name: Build both sides
        run: |
          make -C base
          make -C head

      # For single-threaded work that does not wait, add --duet: it sees 1 or 2% on a shared runner.
      - name: Measure
        run: |
          assay bench --profile --fail-over time=5,size=1 --time-budget 300 -o ab.assay \
            -n base "base/$PROGRAM $ARGUMENTS" -n head "head/$PROGRAM $ARGUMENTS"

      # Exits with 3 if a whole confidence interval is beyond its limit, and with 4 if the runs did not decide.
      - name: Compare
        if: ${{ !cancelled() }}
        run: assay compare --markdown --strict --fail-over time=5,size=1 ab.assay >> "$GITHUB_STEP_SUMMARY"

      - name: Keep the recording
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: assay
          path: ab.assay
