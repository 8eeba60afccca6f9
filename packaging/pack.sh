#!/usr/bin/env bash
# Packs one platform's binary into a wheel and a jar. make dist calls it:
#   pack.sh BINARY OS ARCH EXTENSION_JAR WHEEL_TOOL DIST_DIR
set -euo pipefail
binary=$1 os=$2 arch=$3 extension=$4 wheel=$5 dist=$6
here=$(dirname "$0")
version=$(sed -n 's|^  <version>\(.*\)</version>|\1|p' "$here/java/pom.xml")
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT

# The binary is static, so it suits either C library.
case $os/$arch in
  linux/amd64) tags=(manylinux2014_x86_64 musllinux_1_1_x86_64) ;;
  linux/arm64) tags=(manylinux2014_aarch64 musllinux_1_1_aarch64) ;;
  darwin/amd64) tags=(macosx_12_0_x86_64) ;;
  darwin/arm64) tags=(macosx_12_0_arm64) ;;
  *) echo "No wheel or jar is made for $os/$arch." >&2; exit ;;
esac

tree=$staging/wheel info=$staging/wheel/brokerlab-$version.dist-info
mkdir -p "$tree/brokerlab" "$tree/brokerlab-$version.data/scripts" "$info"
cp "$here"/python/brokerlab/*.py "$here/python/brokerlab/py.typed" "$tree/brokerlab"
cp "$here"/python/dist-info/* "$info"
cp "$binary" "$tree/brokerlab-$version.data/scripts/brokerlab"
printf '%s\n' 'Metadata-Version: 2.1' 'Name: brokerlab' "Version: $version" 'Requires-Python: >=3.9' \
  'Summary: A Kafka-compatible cluster for tests, which fails on demand' >"$info/METADATA"
printf '%s\n' 'Wheel-Version: 1.0' 'Root-Is-Purelib: false' "${tags[@]/#/Tag: py3-none-}" >"$info/WHEEL"
"$wheel" pack --dest-dir "$dist" "$tree"

mkdir -p "$staging/jar/brokerlab"
cp "$binary" "$staging/jar/brokerlab/brokerlab"
cp "$extension" "$dist/brokerlab-$version-$os-$arch.jar"
jar --update --file "$dist/brokerlab-$version-$os-$arch.jar" -C "$staging/jar" brokerlab/brokerlab
