# Fails a pull request that makes a program slower or bigger, and says why in the job's summary.
# Copy it to .github/workflows/, and change BUILD and COMMAND.
name: Performance

on: pull_request

permissions:
  contents: read

concurrency:
  group: performance-${{ github.ref }}
  cancel-in-progress: true

env:
  BUILD: make -j4
  COMMAND: build/app --self-test
  LIMITS: time=5,size=1

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # HEAD is then the pull request merged into its base, so its first parent is that base.
      - uses: actions/checkout@v4
        with:
          path: project
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false

      # Set the repository variable ASSAY_REPOSITORY to the OWNER/NAME of a copy of assay's source.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ASSAY_REPOSITORY }}
          path: assay
          persist-credentials: false
      - name: Install assay
        run: |
          sudo assay/scripts/install-packages build
          cmake -S assay -B assay/build -DASSAY_TESTS=OFF
          cmake --build assay/build -j "$(nproc)"
          sudo cmake --install assay/build

      # Both sides run in one job, interleaved: times from two runners would compare the runners.
      # For single-threaded work that does not wait, add --duet: it sees 1 or 2% on a shared runner.
      - name: Build and measure both sides
        working-directory: project
        run: |
          assay bench --git HEAD^..HEAD --build "$BUILD" --profile --fail-over "$LIMITS" --time-budget 300 \
            -o ../ab.assay "$COMMAND"

      # Exits with 3 if a whole confidence interval is beyond its limit, and with 4 if the runs did not decide.
      - name: Compare
        if: ${{ !cancelled() }}
        run: assay compare --markdown --strict --fail-over "$LIMITS" ab.assay >> "$GITHUB_STEP_SUMMARY"

      - name: Keep the recording
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: assay
          path: ab.assay
