# LocalStack for `npm run test:stack`. This file has never been run: see docs/contributing.md.
services:
  localstack:
    image: localstack/localstack:4.14.0
    # The functions must reach the tests' servers, which listen on the host's loopback.
    network_mode: host
    environment:
      GATEWAY_LISTEN: 127.0.0.1:4566
      LOCALSTACK_HOST: 127.0.0.1:4566
      SQS_ENDPOINT_STRATEGY: path
      DNS_ADDRESS: "0"
      DISABLE_EVENTS: "1"
      SKIP_SSL_CERT_DOWNLOAD: "1"
      LAMBDA_IGNORE_ARCHITECTURE: "1"
      LAMBDA_DOCKER_NETWORK: host
      # Each function notes its AWS calls, for the check against its role's policy.
      LAMBDA_DOCKER_FLAGS: >-
        -v ${PWD}/test/stack/support/record-calls.cjs:/opt/record-calls.cjs:ro
        -v ${PWD}/.cache/stack-calls:/opt/calls
        -e NODE_OPTIONS=--require=/opt/record-calls.cjs
        -e WEIR_TEST_CALLS=/opt/calls
        -e AWS_ENDPOINT_URL=http://127.0.0.1:4566
    volumes:
      # LocalStack starts a container for each function.
      - /var/run/docker.sock:/var/run/docker.sock
