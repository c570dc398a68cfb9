#!/usr/bin/env bash
# The body of action.yml. Inputs arrive as variables, and are never evaluated.
set -euo pipefail

fail() {
	echo "::error title=Chartwright::$1"
	exit 1
}

case "$RUNNER_OS" in
Linux) os=linux format=tar.gz program=chartwright ;;
macOS) os=darwin format=tar.gz program=chartwright ;;
Windows) os=windows format=zip program=chartwright.exe ;;
*) fail "there is no release for $RUNNER_OS; use go install" ;;
esac
case "$RUNNER_ARCH" in
X64) archive="chartwright_${os}_amd64.$format" ;;
ARM64) archive="chartwright_${os}_arm64.$format" ;;
*) fail "there is no release for $RUNNER_ARCH; use go install" ;;
esac

if [ "$INPUT_VERSION" = latest ]; then
	release=latest/download
elif [[ "$INPUT_VERSION" =~ ^v?[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
	release="download/v${INPUT_VERSION#v}"
else
	fail "the input version must be like v0.1.0, or latest"
fi

dir="$(mktemp -d "$RUNNER_TEMP/chartwright.XXXXXX")"
(
	cd "$dir"
	for file in checksums.txt "$archive"; do
		curl --fail --silent --show-error --location --globoff --retry 3 --max-time 300 --proto-redir =https \
			--output "$file" --url "${INPUT_RELEASES_URL%/}/$release/$file" ||
			fail "cannot download $file of $INPUT_VERSION; check that the release exists"
	done
	if command -v sha256sum >/dev/null; then sum="$(sha256sum <"$archive")"; else sum="$(shasum -a 256 <"$archive")"; fi
	sum="${sum%% *}"
	grep -qxF "$sum  $archive" checksums.txt || fail "$archive does not match checksums.txt; nothing was installed"
	[ "${INPUT_SHA256:-$sum}" = "$sum" ] || fail "$archive has the checksum $sum, not the input sha256; nothing was installed"
	if [ "$format" = zip ]; then unzip -q "$archive" "$program"; else tar -xzf "$archive" "$program"; fi
	rm checksums.txt "$archive"
)
echo "$dir" >>"$GITHUB_PATH"
echo "path=$dir/$program" >>"$GITHUB_OUTPUT"

# takes_value asks the program about the last argument. Its help sets a switch off from the text by several spaces.
takes_value() {
	local flag="${args[${#args[@]} - 1]}" help
	[[ "$flag" =~ ^--?[a-z][a-z-]*$ ]] || return 1
	help="$("$dir/$program" --help=true "${args[@]}" "" 2>&1 </dev/null || true)"
	! grep -qE -e "^ +(-[a-z], )?$flag(, --[a-z-]+)?  " <<<"$help"
}

args=()
while IFS= read -r line; do
	line="${line%$'\r'}"
	# An empty line after a flag is its value, from an expression that is not set. Any other is only spacing.
	if [ -n "$line" ] || { [ "${#args[@]}" -gt 0 ] && takes_value; }; then args+=("$line"); fi
done <<<"$INPUT_ARGS"
if [ "${#args[@]}" -gt 0 ]; then exec "$dir/$program" "${args[@]}"; fi
