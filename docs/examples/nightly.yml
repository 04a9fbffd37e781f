# Measures the default branch each night, keeps the recordings on a branch, and says where benchmarks changed.
# Copy it to .github/workflows/, and change the build command and the suite file.
name: Nightly history

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: write

concurrency: nightly-history

jobs:
  history:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      # The whole history gives the order of the commits.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0

      # Set the repository variable ASSAY_REPOSITORY to the OWNER/NAME of a copy of assay's source.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ASSAY_REPOSITORY }}
          path: .assay
      - name: Install assay
        run: |
          sudo .assay/scripts/install-packages build
          cmake -S .assay -B .assay/build -DASSAY_TESTS=OFF
          cmake --build .assay/build -j "$(nproc)"
          sudo cmake --install .assay/build

      - name: Fetch the earlier recordings
        run: |
          if git rev-parse --quiet --verify origin/recordings; then
            git worktree add -B recordings ../recordings origin/recordings
          else
            git worktree add --detach ../recordings
            git -C ../recordings switch --orphan recordings
          fi

      - name: Build
        run: make

      # Sealing keeps the code size, which could not be read once the binaries are gone.
      - name: Measure
        run: |
          assay suite --seal --tag "commit=$GITHUB_SHA" -o "../recordings/$(date -u +%FT%H%M).assay" benchmarks.json

      # A benchmark that failed is part of the history too.
      - name: Keep the recording
        if: ${{ !cancelled() }}
        working-directory: ../recordings
        run: |
          git add .
          git -c user.name=nightly -c user.email=nightly@example.invalid commit -m "Measure $GITHUB_SHA"
          git push origin recordings

      - name: Find the changes
        if: ${{ !cancelled() }}
        run: |
          assay history --markdown ../recordings/*.assay >> "$GITHUB_STEP_SUMMARY"
          assay report -o history.html ../recordings/*.assay

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: history
          path: history.html
