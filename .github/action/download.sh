#!/usr/bin/env bash
# Installs the release's program if the action is used at its tag, and then sets the output
# `installed`. Otherwise it leaves the kit to be built.
set -euo pipefail

# The source names its release, so a tag that moves, such as v1, finds one too.
tag=v$(sed -n 's/^version = "\(.*\)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
[[ $tag. == "$ACTION_REF".* ]] || exit 0

case $RUNNER_OS-$RUNNER_ARCH in
Linux-X64) target=x86_64-unknown-linux-gnu ;;
Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
macOS-ARM64) target=aarch64-apple-darwin ;;
Windows-X64) target=x86_64-pc-windows-msvc ;;
*) exit 0 ;;
esac

name=a2a-tck-$tag-$target
cd "$(mktemp -d "$RUNNER_TEMP/a2a-tck-release.XXXXXX")"
for file in SHA256SUMS "$name.tar.gz"; do
  url=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$tag/$file
  if ! curl --fail --silent --show-error --location --retry 3 --output "$file" "$url"; then
    # A fork has the tags and no releases, and a private repository does not serve its own.
    echo "::notice title=a2a-tck::$url could not be downloaded, so the kit is built from its source."
    exit 0
  fi
done

if [[ $RUNNER_OS == macOS ]]; then sha256=(shasum -a 256); else sha256=(sha256sum); fi
if ! grep -F "$name.tar.gz" SHA256SUMS | "${sha256[@]}" --check; then
  echo "::error title=a2a-tck::$name.tar.gz does not have the checksum that SHA256SUMS gives."
  exit 1
fi

tar -xzf "$name.tar.gz"
mkdir -p "$RUNNER_TEMP/a2a-tck/bin"
mv "$name"/a2a-tck* "$RUNNER_TEMP/a2a-tck/bin"
echo installed=true >>"$GITHUB_OUTPUT"
