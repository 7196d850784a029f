#!/usr/bin/env bash
# Checks the types, lints and layout of the page's script. `lint.sh --write` mends the layout.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=scripts/browser/node_modules/.bin
$tools/tsc -p scripts/browser
$tools/oxlint --deny-warnings -D correctness -D suspicious \
  -A consistent-function-scoping -A prefer-add-event-listener \
  reports/src/html/script reports/src/history scripts/browser/*.js
$tools/prettier "${1:---check}" --log-level warn --print-width 100 \
  'reports/src/**/*.{js,css}' 'scripts/browser/*.js'
