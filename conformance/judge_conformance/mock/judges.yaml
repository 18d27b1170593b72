# The built-in judges, all invented. Each version is `common`, then its judge's fields, then its own.
# A version's `definition` is merged over its judge's. The last version is the latest.
# All of it is bent to the spec when it is loaded: see _fitting.py.
common:
  judge_description: null
  knowledge_file_id: null
  outputs: []
  is_production: false
  optimistic_eval_enabled: false
  preprocessor_artifact_revision_id: null
  updated_by:
    user_id: 9f2c6b14-7a08-4d53-b6e1-3c8a5d0f7e29
    first_name: Sample
    last_name: User
    user_email: sample.user@example.com
  online_environment_names: []
  online_evaluation_mode: continuous
  online_sampling_rate: 100
  online_span_triggers: {}
  online_session_scoring: false
  session_evaluation_count_enabled: null
  session_evaluation_idle_enabled: null
  session_evaluation_min_candidate_traces: null
  session_evaluation_max_wait_minutes: null

# What `add_judge` lays over `common`. Each type of judge keeps the fields that the spec gives it.
added:
  name: Test judge
  score_type: numeric
  judge_major_version: 1
  judge_minor_version: 0
  is_latest: true
  is_production: true
  definition:
    id: 64d1b0f7-2c9e-4a83-b5d6-0f8e3a7c1942
    description: null
    prompt: Score the answer from 0 to 1.
    reasoning_level: normal
    min_score: 0
    max_score: 1
    model: example-model
    threshold: 0.5
    class_name: null
    entrypoint_path: scorer.py
    requirements_path: null
    scorer_type: trace
    sdk_version: 1
    expression: {}

# What a required field gets, by its name, when a test leaves it out of a nested object.
nested:
  name: ''
  description: ''
  enabled: true
  cooldown_seconds: 0
  supported: true
  saas_runtime: true
  url: https://hooks.example.com/test
  secret: whsec-mock-default
  email_address: someone@example.com
  user_email: sample.user@example.com

judges:
  - id: 5b0e7c52-8d1f-4a36-9c47-e2f1a6b3d908
    name: Refund accuracy
    judge_type: prompt
    judge_description: Checks quoted refunds against the policy.
    knowledge_file_id: 71c3e9a4-52b0-4f8d-8e16-0a9d4b7c3f25
    score_type: numeric
    blockers: [unsupported_output_type]
    online_environment_names: [production]
    online_sampling_rate: 25
    online_span_triggers:
      kind: and
      conditions: [{field: span_name, op: eq, value: issue_refund}]
    action_config:
      action_groups:
        - id: wrong-refunds
          name: Wrong refunds
          enabled: true
          environment_names: [production]
          when: {kind: numeric, operator: lt, value: 0.5}
          frequency: {count: 3, window_seconds: 600}
          cooldown_seconds: 1800
          actions:
            - id: page-billing
              enabled: true
              type: webhook
              config: {url: 'https://hooks.example.com/billing', secret: whsec-mock-4f1d7b92}
            - id: tell-support
              enabled: true
              type: slack
              config:
                team_id: T0EXAMPLE
                channel_id: C0EXAMPLE
                message: A refund looks wrong.
                custom_attribute_keys: [order_id]
    definition:
      description: null
      reasoning_level: normal
      min_score: 0
      max_score: 1
      model: example-model
      threshold: 0.8
    versions:
      - version: [2, 1]
        updated_by: null
        action_config: null
        definition: {prompt: 'Is the refund right?', reasoning_level: lite}
      - version: [2, 9]
        is_production: true
        definition:
          prompt: |
            Compare the quoted refund with the policy.
            Score from 0 to 1.
      - version: [2, 10]
        definition:
          reasoning_level: high
          prompt: |
            Compare the quoted refund with the policy.
            Count shipping fees and store credit.
            Score from 0 to 1.

  - id: a3f19d6e-24c7-4b58-b0e3-7d5c81f2946a
    name: Valid tool calls
    judge_type: custom
    score_type: binary
    blockers: [unsupported_judge_type]
    outputs:
      - {behavior_id: 0d7a5e38-c941-4a26-95bf-6e2b8c1d4f70, name: Valid, description: Every call fits its schema.}
    online_evaluation_mode: on_demand
    online_environment_names: null
    online_span_triggers: null
    action_config:
      action_groups:
        - id: broken-calls
          name: ''
          enabled: true
          environment_names: []
          when: {kind: binary, value: false}
          frequency: {count: 1, window_seconds: 60}
          cooldown_seconds: 0
          actions:
            - id: keep-for-review
              enabled: true
              type: dataset
              config: {dataset_id: e6b24c90-1f7d-4835-a9c2-58d03e7f1b46}
            - {id: default-channel, enabled: false, type: slack, config: {}}
    definition: {description: Parses each call's arguments., sdk_version: 1}
    versions:
      - version: [1, 0]
        is_production: true
        definition:
          class_name: ArgumentScorer
          entrypoint_path: scorer.py
          requirements_path: null
          scorer_type: example
      - version: [1, 1]
        definition:
          class_name: ToolCallScorer
          entrypoint_path: scorers/tool_calls.py
          requirements_path: requirements.txt
          scorer_type: trace

  - id: c87d40b1-f6a9-4e12-8b35-19e4a7c0d26f
    name: Slow session
    judge_type: deterministic
    execution_mode: internal
    judge_description: Flags sessions that keep a customer waiting.
    score_type: categorical
    blockers: [unsupported_judge_type, session_scope]
    outputs:
      - {behavior_id: 48e1b7d5-03ac-4f69-a284-c5f7d9360b1e, name: Slow, description: Over 30 seconds.}
      - {behavior_id: b925f0c3-6d4e-4170-9a8b-2f13e6c7d584, name: Prompt, description: 30 seconds or less.}
    preprocessor_artifact_revision_id: 3c60d8f2-a7b5-49e4-b1d7-84f2c90a5e63
    online_sampling_rate: 12.5
    online_span_triggers: []
    online_session_scoring: true
    session_evaluation_count_enabled: true
    session_evaluation_idle_enabled: false
    session_evaluation_min_candidate_traces: 3
    session_evaluation_max_wait_minutes: 20
    definition:
      expression: {op: gt, field: duration_seconds, value: 30}
    versions:
      - version: [0, 0]
      - version: [1, 0]
        is_production: true
        action_config:
          action_groups:
            - id: slow-sessions
              name: Slow sessions
              enabled: true
              environment_names: [production, staging]
              when: {kind: categorical, values: [Slow]}
              frequency: {count: 10, window_seconds: 3600}
              cooldown_seconds: 3600
              actions:
                - {id: mail-on-call, enabled: true, type: email, config: {email_address: on-call@example.com}}
            - id: follow-up
              name: Follow up
              enabled: false
              environment_names: []
              when: {kind: any}
              frequency: {count: 1, window_seconds: 1}
              cooldown_seconds: 0
              actions:
                - id: check-refunds
                  enabled: true
                  type: run_behavior
                  config: {judge_ids: [5b0e7c52-8d1f-4a36-9c47-e2f1a6b3d908]}

  - id: 1d94f6a8-7c30-4e5b-a2d9-b8053c6e71f4
    name: Support survey
    judge_type: null
    execution_mode: external
    judge_description: Scores come from the help desk's own survey.
    score_type: numeric
    blockers: [unsupported_judge_type]
    online_evaluation_mode: on_demand
    online_environment_names: null
    definition: null
    versions:
      - version: [1, 0]
        is_production: true
