# Add to .gitlab-ci.yml, and set BOXSCORE_GIT to boxscore's repository.
# For a small suite, keep only `allocations`, without `needs` and `--from`.
.boxscore:
  image: rust:1.95
  before_script:
    - cargo install --locked --git "$BOXSCORE_GIT" cargo-boxscore

measure-allocations:
  extends: .boxscore
  parallel: 4
  script:
    - cargo boxscore run --workspace --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [shards/]

allocations:
  extends: .boxscore
  needs: [measure-allocations]
  when: always
  script:
    - cargo boxscore check --from shards/*/results.json
  artifacts:
    when: always
    paths: [target/boxscore/]
