# Copy to .github/workflows/. docs/integration.md says what to set.
name: Protect GPU code

on:
  push:
    branches: [main]

permissions:
  contents: read
  # Both are for uploading the report; the first only in a private repository.
  actions: read
  security-events: write

jobs:
  protect:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5

      - name: Build
        run: make libsdk.so

      - name: Install kernelveil
        env:
          ARCHIVE_URL: ${{ vars.KERNELVEIL_ARCHIVE_URL }}
          ARCHIVE_SHA256: ${{ vars.KERNELVEIL_ARCHIVE_SHA256 }}
        run: |
          mkdir "$RUNNER_TEMP/kernelveil"
          cd "$RUNNER_TEMP/kernelveil"
          curl --fail --silent --show-error --location --output archive.tar.gz "$ARCHIVE_URL"
          echo "$ARCHIVE_SHA256  archive.tar.gz" | sha256sum --check
          tar --extract --strip-components 1 --file archive.tar.gz
          echo "$PWD/bin" >>"$GITHUB_PATH"

      - name: Protect and verify
        env:
          KERNELVEIL_KEY: ${{ secrets.KERNELVEIL_KEY }}
        run: |
          : "${KERNELVEIL_KEY:?add the secret KERNELVEIL_KEY to this repository}"
          kernelveil protect libsdk.so -o dist/libsdk.so
          kernelveil verify libsdk.so dist/libsdk.so

      - name: Audit
        run: kernelveil audit dist --format sarif --fail-on high >kernelveil.sarif

      - name: Upload the report
        # Also when the audit fails the job, since that is when the report matters.
        if: ${{ !cancelled() && hashFiles('kernelveil.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: kernelveil.sarif
          category: kernelveil
