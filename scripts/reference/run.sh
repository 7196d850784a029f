#!/usr/bin/env bash
# Measures the catalogue on .NET and Kotlin, and rewrites the figures that the report shows.
#
#   micromamba create -n runtimes -c conda-forge dotnet-sdk kotlin
#   micromamba run -n runtimes scripts/reference/run.sh
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
figures=$here/../../scenarios/reference
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1

# The compiler is called by itself, so that nothing is fetched from NuGet.
read -r sdk sdks < <(dotnet --list-sdks | tail -n 1 | tr -d '[]')
packs=("$sdks"/../packs/Microsoft.NETCore.App.Ref/*/ref/*)
libraries=("${packs[-1]}"/*.dll)
dotnet "$sdks/$sdk/Roslyn/bincore/csc.dll" -nologo -optimize -unsafe -nowarn:649 -out:catalogue.dll "${libraries[@]/#/-r:}" "$here/Catalogue.cs"
echo "{\"runtimeOptions\": {\"framework\": {\"name\": \"Microsoft.NETCore.App\", \"version\": \"${sdk%%.*}.0.0\"}}}" >catalogue.runtimeconfig.json
kotlin=$(kotlinc -version 2>&1 | sed -n 's/.*kotlinc-jvm \([0-9.]*\).*/\1/p')
kotlinc -nowarn "$here/Catalogue.kt" -include-runtime -d catalogue.jar

# Escape analysis is off on both, so that the objects are those that the compiler asked for.
export DOTNET_TieredCompilation=0 DOTNET_JitObjectStackAllocation=0
{
  echo case,runtime,objects,bytes
  dotnet catalogue.dll
  java -Xint -Xmx256m -XX:+UseSerialGC -jar catalogue.jar "$kotlin"
} >per-call.csv
mv per-call.csv "$figures/per-call.csv"
git -C "$figures" diff --stat .

# Rates differ in every run, so these rows are shown and not saved. Bytes per collection do not.
echo runtime,comparer,nursery_bytes,calls,bytes,collections
for nursery in 4194304 16777216; do
  for comparer in default boxed; do
    DOTNET_GCgen0size=$(printf %x $nursery) dotnet catalogue.dll $comparer $nursery
  done
done
