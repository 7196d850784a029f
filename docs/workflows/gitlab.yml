# Add to .gitlab-ci.yml.
allocations:
  image: rust:1.95
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    # Write the URL of boxscore's repository here. A fork's pipeline could not read it from the project's settings.
    BOXSCORE_GIT: https://example.org/boxscore.git
    # The base is measured too, so its commit must be here.
    GIT_DEPTH: 0
    CARGO_HOME: $CI_PROJECT_DIR/target/cargo-home
  cache:
    key: boxscore
    when: always
    paths: [target/cargo-home/, target/boxscore-check/]
  script:
    - cargo install --locked --git "$BOXSCORE_GIT" cargo-boxscore
    - cargo boxscore check --tests --workspace
  artifacts:
    when: always
    paths: [target/boxscore/]
