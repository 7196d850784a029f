# Add to .gitlab-ci.yml, and set BOXSCORE_GIT to boxscore's repository.
# For a small suite, keep only `allocations`, without `needs` and `--from`.
.boxscore:
  image: rust:1.95
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: always
  variables:
    # The history names the changed line, and shows a raised baseline.
    GIT_DEPTH: 0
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
  script:
    - cargo boxscore check --from shards/*/results.json
  artifacts:
    when: always
    paths: [target/boxscore/]
