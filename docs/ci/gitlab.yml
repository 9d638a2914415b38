# Copy into .gitlab-ci.yml, and put your own image, set-up and test command where the comments say.
# Set the CI/CD variable FIRSTFAIL_WHEEL to the address of a release's wheel for Linux.
default:
  image: python:3.13

stages: [state, test, merge]

.firstfail-cache: &firstfail-cache
  # One key for all branches, the protected ones included.
  key: firstfail-state
  unprotect: true
  paths: [.firstfail/state]

# One job fetches the state, so that all shards divide the tests alike.
state:
  stage: state
  variables:
    GIT_STRATEGY: empty
  cache:
    <<: *firstfail-cache
    policy: pull
  script:
    - mkdir -p .firstfail/start
    - if [ -d .firstfail/state ]; then cp -R .firstfail/state/. .firstfail/start; fi
    - touch .firstfail/start/fetched
  artifacts:
    paths: [.firstfail/start]

test:
  stage: test
  parallel: 4
  variables:
    GIT_DEPTH: "0"
    FIRSTFAIL_TEST_STATE: $CI_PROJECT_DIR/.firstfail/shard-$CI_NODE_INDEX
  script:
    - pip install "$FIRSTFAIL_WHEEL"
    - mv .firstfail/start "$FIRSTFAIL_TEST_STATE"
    # Your set-up goes here, and your test command after the `--`.
    - firstfail test --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" -- make test
  artifacts:
    when: always
    paths: [.firstfail/shard-*]

# It runs after failed shards too, and fails if any test may not have run.
merge:
  stage: merge
  when: always
  variables:
    GIT_STRATEGY: empty
  cache:
    <<: *firstfail-cache
    policy: push
    when: always
  script:
    - pip install "$FIRSTFAIL_WHEEL"
    - firstfail merge-states .firstfail/shard-* --state .firstfail/state
