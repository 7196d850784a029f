# Add to .gitlab-ci.yml, and set the variable BOXSCORE_GIT to boxscore's repository.
allocations:
  image: rust:1.95
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    # The base is measured too, so its commit must be here.
    GIT_DEPTH: 0
    CARGO_HOME: $CI_PROJECT_DIR/target/cargo-home
  cache:
    key: boxscore
    when: always
    paths: [target/cargo-home/, target/boxscore-check/]
  script:
    - cargo install --locked --git "$BOXSCORE_GIT" cargo-boxscore
    - cargo boxscore check --tests --workspace --against
  artifacts:
    when: always
    paths: [target/boxscore/]
