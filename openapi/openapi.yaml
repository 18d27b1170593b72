# The one source of truth. After an edit, run `make generate`.
#
#   x-sensitive: true           the value is a secret: it stays out of reprs and reports
#   x-sensitive: false          on a string: it is harmless, and is never masked. Mark every string.
#   x-mask: url                 beside x-sensitive: the secret is a URL, so its mask names the service
#   x-mask: unknown             inside this field, every text that is not marked harmless is a secret
#   x-unordered: true           assumed: the list is a set, and its order means nothing
#   x-essential: true           without this field a response is an error, even with strict=False
#   x-identifies-version: true  the field says which version this is, or changes by itself, so
#                               `diff`, `check` and the cache's `on_change` pass over it
#   x-assumed: true             the vendor does not document this; it is our best guess
#   x-source: newer-spec        in the vendor's OpenAPI file, but not yet on its reference page
openapi: 3.1.0
info:
  title: Judgment Labs Get judge
  version: 1.0.0
  description: >-
    An unofficial description of one operation, written from the vendor's reference page, SDK and
    published OpenAPI file. It has not been compared with a live response.
servers:
  - url: https://api.judgmentlabs.ai
security:
  - ApiKey: []
    OrganizationId: []

paths:
  /v1/projects/{projectId}/judges/{judgeId}/lookup:
    post:
      operationId: get_judge
      tags: [judges]
      summary: Read one version of a judge.
      description: Changes nothing on the server, although the method is POST.
      parameters:
        - name: projectId
          in: path
          required: true
          description: The project that owns the judge.
          schema: {type: string}
        - name: judgeId
          in: path
          required: true
          description: A UUID of version 1 to 8 in either case, the nil UUID, or the max UUID in lower case.
          schema:
            type: string
            format: uuid
            pattern: '^([0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[1-8][0-9a-fA-F]{3}-[89abAB][0-9a-fA-F]{3}-[0-9a-fA-F]{12}|00000000-0000-0000-0000-000000000000|ffffffff-ffff-ffff-ffff-ffffffffffff)$'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/LookupRequest'}
            examples:
              latest:
                value: {}
              production:
                value: {version: production}
              exactWithCode:
                value: {version: {major: 2, minor: 10}, include_code_url: true}
      # Assumed: the statuses that each kind of refusal may have. A status that `responses` lists
      # and that no line here names may answer any kind.
      x-refusals:
        invalid request: [400, 422]
        wrong key: [401, 403]
        wrong organization: [401, 403]
        unknown project: [404]
        unknown judge: [404]
        unknown version: [404, 422]
      responses:
        '200':
          description: The selected version.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/LookupResponse'}
              examples:
                agentJudge: {$ref: '#/components/examples/AgentJudge'}
        '400': {$ref: '#/components/responses/Invalid'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Unprocessable'}
        '429': {$ref: '#/components/responses/RateLimited'}
        5XX: {$ref: '#/components/responses/ServerError'}

components:
  securitySchemes:
    ApiKey:
      type: http
      scheme: bearer
      description: A personal API key.
    OrganizationId:
      type: apiKey
      in: header
      name: X-Organization-Id
      description: The organization on whose behalf the key is used.

  responses:
    Invalid:
      x-assumed: true
      description: Assumed. The path or the body breaks this spec.
      content: &error
        application/json:
          schema: {$ref: '#/components/schemas/ErrorResponse'}
    Unauthenticated:
      x-assumed: true
      description: Assumed. The key or the organization is missing or wrong.
      content: *error
    Forbidden:
      x-assumed: true
      description: Assumed. The key may not act for this organization.
      content: *error
    NotFound:
      x-assumed: true
      description: Assumed. There is no such project, judge or version.
      content: *error
    Unprocessable:
      x-assumed: true
      description: Assumed. Stands in for 400, or for the 404 of an unknown version.
      content: *error
    RateLimited:
      x-assumed: true
      description: Assumed. Too many requests.
      headers:
        Retry-After:
          description: Seconds to wait, or the date to wait for.
          schema: {type: string}
      content: *error
    ServerError:
      x-assumed: true
      description: Assumed. The service failed.
      content: *error

  schemas:
    # The request

    LookupRequest:
      description: Which version to read, and whether to link to its source code.
      type: object
      properties:
        include_code_url:
          description: Ask for a link to a Code judge's source bundle. Has no effect on other judges.
          type: boolean
          default: false
        version:
          description: A named version or an exact one. Left out, it means the latest.
          default: latest
          anyOf:
            - $ref: '#/components/schemas/NamedVersion'
            - $ref: '#/components/schemas/ExactVersion'

    NamedVersion:
      description: '`latest` was saved last and may be a draft. `production` may be older, or the same.'
      type: string
      enum: [latest, production]

    ExactVersion:
      description: A version by its two numbers.
      type: object
      required: [major, minor]
      properties:
        major: {type: integer, minimum: 0, maximum: 9007199254740991}
        minor: {type: integer, minimum: 0, maximum: 9007199254740991}

    # The response

    LookupResponse:
      description: One version of a judge, and whether it qualifies for optimistic evaluation.
      type: object
      required: [optimistic_eval_eligibility, judge]
      properties:
        optimistic_eval_eligibility: {$ref: '#/components/schemas/Eligibility'}
        judge: {$ref: '#/components/schemas/Judge', x-essential: true}

    Eligibility:
      description: >-
        Whether the configuration qualifies for optimistic evaluation, whatever the judge's toggle
        and script. Qualifying is no promise that the feature is available, allowed or accurate.
      type: object
      required: [supported, byok_enabled, saas_runtime, blockers]
      properties:
        supported:
          description: The verdict. It is not known to mean the same as an empty `blockers`.
          type: boolean
        byok_enabled:
          description: Result of the bring-your-own-key check.
          type: boolean
        saas_runtime:
          description: Result of the hosted-runtime check.
          type: boolean
        blockers:
          description: What stands in the way. Assumed to come in no fixed order.
          type: array
          x-unordered: true
          items: {$ref: '#/components/schemas/Blocker'}

    Blocker:
      description: An obstacle to optimistic evaluation. The vendor publishes only the names.
      type: string
      enum:
        - unsupported_runtime
        - byok_enabled
        - unsupported_judge_type
        - unsupported_output_type
        - missing_categorical_outputs
        - session_scope

    ErrorResponse:
      x-assumed: true
      description: Assumed from the vendor's other routes. The body of a refusal or a failure.
      type: object
      required: [error]
      properties:
        error: {type: string}
        message: {type: string}
        hint: {type: string}
        code: {type: string}
        details: {}
      examples:
        - {error: Not Found, message: This judge has no version 7.0., code: version_not_found}

    # Judges

    Judge:
      description: One version of a judge, of any type.
      oneOf:
        - $ref: '#/components/schemas/AgentJudge'
        - $ref: '#/components/schemas/CodeJudge'
        - $ref: '#/components/schemas/ConditionJudge'
        - $ref: '#/components/schemas/ExternalJudge'
      discriminator:
        propertyName: judge_type
        # A mapping's keys are strings, so it cannot list ExternalJudge, whose tag is null.
        mapping:
          prompt: '#/components/schemas/AgentJudge'
          custom: '#/components/schemas/CodeJudge'
          deterministic: '#/components/schemas/ConditionJudge'

    JudgeBase:
      description: The fields that every type of judge has.
      type: object
      required:
        - id
        - name
        - judge_description
        - knowledge_file_id
        - score_type
        - outputs
        - judge_version_id
        - judge_major_version
        - judge_minor_version
        - is_latest
        - is_production
        - optimistic_eval_enabled
        - preprocessor_artifact_revision_id
        - version_created_at
        - version_updated_at
        - updated_by
        - online_environment_names
        - online_evaluation_mode
        - online_sampling_rate
        - online_span_triggers
        - online_session_scoring
        - session_evaluation_count_enabled
        - session_evaluation_idle_enabled
        - session_evaluation_min_candidate_traces
        - session_evaluation_max_wait_minutes
      properties:
        id:
          description: The same in every version of the judge.
          type: string
          x-sensitive: false
          x-essential: true
        name: {type: string, x-sensitive: false}
        judge_description: {type: [string, 'null'], x-sensitive: false}
        knowledge_file_id: {type: [string, 'null'], x-sensitive: false}
        score_type: {$ref: '#/components/schemas/ScoreType'}
        outputs:
          type: array
          items: {$ref: '#/components/schemas/Output'}
        judge_version_id:
          description: Identifies this one version.
          type: string
          x-sensitive: false
          x-identifies-version: true
        judge_major_version: {type: number, x-essential: true, x-identifies-version: true}
        judge_minor_version: {type: number, x-essential: true, x-identifies-version: true}
        is_latest:
          description: True of the version that `latest` selects.
          type: boolean
          x-identifies-version: true
        is_production:
          description: True of the version that `production` selects.
          type: boolean
          x-identifies-version: true
        optimistic_eval_enabled:
          description: The toggle, which is separate from eligibility.
          type: boolean
        preprocessor_artifact_revision_id:
          description: The revision of the preprocessing artifact that this version is tied to.
          type: [string, 'null']
          x-sensitive: false
        version_created_at:
          description: A timestamp in no promised format.
          type: string
          x-sensitive: false
          x-identifies-version: true
        version_updated_at:
          description: A timestamp in no promised format.
          type: string
          x-sensitive: false
          x-identifies-version: true
        updated_by:
          x-identifies-version: true
          anyOf:
            - $ref: '#/components/schemas/User'
            - type: 'null'
        online_environment_names:
          description: >-
            Where the judge runs online. Empty means everywhere; null means not set up. Assumed to
            come in no fixed order.
          type: [array, 'null']
          x-unordered: true
          items: {type: string}
          x-sensitive: false
        online_evaluation_mode: {$ref: '#/components/schemas/EvaluationMode'}
        action_config:
          x-mask: unknown
          anyOf:
            - $ref: '#/components/schemas/ActionConfig'
            - type: 'null'
        online_sampling_rate:
          description: A percentage. The vendor's response schema does not bound it.
          type: number
        online_span_triggers:
          description: Any JSON value. Usually `{kind, conditions}`; `{}`, null and an array also occur.
          x-sensitive: false
          anyOf:
            - {}
            - $ref: '#/components/schemas/SpanTriggers'
        online_session_scoring: {type: boolean}
        session_evaluation_count_enabled: {type: [boolean, 'null']}
        session_evaluation_idle_enabled: {type: [boolean, 'null']}
        session_evaluation_min_candidate_traces: {type: [number, 'null']}
        session_evaluation_max_wait_minutes: {type: [number, 'null']}

    AgentJudge:
      description: A judge that scores by prompting a model.
      allOf:
        - $ref: '#/components/schemas/JudgeBase'
        - type: object
          required: [judge_type, definition]
          properties:
            judge_type: {type: string, const: prompt}
            execution_mode: {$ref: '#/components/schemas/InternalMode'}
            definition: {$ref: '#/components/schemas/AgentDefinition'}

    CodeJudge:
      description: A judge that scores by running uploaded code.
      allOf:
        - $ref: '#/components/schemas/JudgeBase'
        - type: object
          required: [judge_type, definition]
          properties:
            judge_type: {type: string, const: custom}
            execution_mode: {$ref: '#/components/schemas/InternalMode'}
            definition: {$ref: '#/components/schemas/CodeDefinition'}

    ConditionJudge:
      description: A judge that tests an expression. Its first output is a match, its second a miss.
      allOf:
        - $ref: '#/components/schemas/JudgeBase'
        - type: object
          required: [judge_type, definition]
          properties:
            judge_type: {type: string, const: deterministic}
            execution_mode: {$ref: '#/components/schemas/InternalMode'}
            definition: {$ref: '#/components/schemas/ConditionDefinition'}

    ExternalJudge:
      x-source: newer-spec
      description: A judge that runs outside the service. From the vendor's newer spec, not its page.
      allOf:
        - $ref: '#/components/schemas/JudgeBase'
        - type: object
          required: [judge_type, execution_mode, definition]
          properties:
            judge_type: {type: 'null', const: null}
            execution_mode: {type: string, const: external}
            definition: {type: 'null'}

    InternalMode:
      x-source: newer-spec
      description: The service runs this judge. From the vendor's newer spec, not its page.
      type: string
      const: internal

    AgentDefinition:
      description: The prompt, model and score range of an Agent judge.
      type: object
      required: [id, description, prompt, reasoning_level, min_score, max_score, model, threshold]
      properties:
        id: {type: string, x-identifies-version: true, x-sensitive: false}
        description: {type: [string, 'null'], x-sensitive: false}
        prompt: {type: string, x-sensitive: false}
        reasoning_level: {$ref: '#/components/schemas/ReasoningLevel'}
        min_score: {type: number}
        max_score: {type: number}
        model: {type: string, x-sensitive: false}
        threshold: {type: number}

    CodeDefinition:
      description: Where a Code judge's scorer lies in its bundle. The source itself is not sent.
      type: object
      required: [id, description, class_name, entrypoint_path, requirements_path, scorer_type, sdk_version]
      properties:
        id: {type: string, x-identifies-version: true, x-sensitive: false}
        description: {type: [string, 'null'], x-sensitive: false}
        class_name: {type: [string, 'null'], x-sensitive: false}
        entrypoint_path:
          description: The bundle member that holds the scorer.
          type: string
          x-sensitive: false
        requirements_path:
          description: The bundle member that lists its dependencies.
          type: [string, 'null']
          x-sensitive: false
        scorer_type:
          anyOf:
            - $ref: '#/components/schemas/ScorerType'
            - type: 'null'
        sdk_version: {type: number}
        code_url:
          description: A signed link to the tar.gz bundle, good for 55 minutes or less. Sent only on request.
          type: string
          format: uri
          x-sensitive: true

    ConditionDefinition:
      description: The test that a Condition judge applies.
      type: object
      required: [id, expression]
      properties:
        id: {type: string, x-identifies-version: true, x-sensitive: false}
        expression:
          description: Any JSON value. The vendor publishes no grammar.
          x-sensitive: false

    Output:
      description: A label that the judge can give.
      type: object
      required: [behavior_id, name, description]
      properties:
        behavior_id: {type: string, x-sensitive: false}
        name: {type: string, x-sensitive: false}
        description: {type: string, x-sensitive: false}

    User:
      description: The person who last changed a version.
      type: object
      required: [user_id, first_name, last_name, user_email]
      properties:
        user_id: {type: string, x-sensitive: false}
        first_name: {type: string, x-sensitive: false}
        last_name: {type: string, x-sensitive: false}
        user_email: {type: string, x-sensitive: false}

    SpanTriggers:
      description: The usual shape of `online_span_triggers`.
      type: object
      required: [kind, conditions]
      properties:
        kind: {type: string, enum: [and, or]}
        conditions: {type: array, items: {}}

    ScoreType:
      description: The kind of result that a judge gives.
      type: string
      enum: [numeric, binary, categorical]

    EvaluationMode:
      description: Whether online evaluation runs by itself or waits to be asked.
      type: string
      enum: [continuous, on_demand]

    ReasoningLevel:
      description: How much reasoning an Agent judge spends.
      type: string
      enum: [lite, normal, high]

    ScorerType:
      description: What a Code judge takes as its input.
      type: string
      enum: [example, trace]

    # Action groups

    ActionConfig:
      description: What happens after the judge gives a result.
      type: object
      required: [action_groups]
      properties:
        action_groups:
          type: array
          items: {$ref: '#/components/schemas/ActionGroup'}

    ActionGroup:
      description: Actions that share a condition and a rate.
      type: object
      required: [id, name, enabled, environment_names, when, frequency, cooldown_seconds, actions]
      properties:
        id: {type: string, minLength: 1, x-sensitive: false}
        name:
          description: May be empty, and the group is then shown by its position.
          type: string
          x-sensitive: false
        enabled: {type: boolean}
        environment_names:
          description: Where the group applies. Empty means everywhere. Assumed to come in no fixed order.
          type: array
          x-unordered: true
          items: {type: string}
          x-sensitive: false
        when: {$ref: '#/components/schemas/Condition'}
        frequency: {$ref: '#/components/schemas/Frequency'}
        cooldown_seconds: {type: integer, minimum: 0, maximum: 9007199254740991}
        actions:
          type: array
          items: {$ref: '#/components/schemas/Action'}

    Frequency:
      description: A number of results within a window of time.
      type: object
      required: [count, window_seconds]
      properties:
        count: {type: integer, minimum: 1, maximum: 9007199254740991}
        window_seconds: {type: integer, minimum: 1, maximum: 9007199254740991}

    # Conditions

    Condition:
      description: Which results set off an action group.
      oneOf:
        - $ref: '#/components/schemas/AnyCondition'
        - $ref: '#/components/schemas/BinaryCondition'
        - $ref: '#/components/schemas/CategoricalCondition'
        - $ref: '#/components/schemas/NumericCondition'
      discriminator:
        propertyName: kind
        mapping:
          any: '#/components/schemas/AnyCondition'
          binary: '#/components/schemas/BinaryCondition'
          categorical: '#/components/schemas/CategoricalCondition'
          numeric: '#/components/schemas/NumericCondition'

    AnyCondition:
      description: Holds for every result.
      type: object
      required: [kind]
      properties:
        kind: {type: string, const: any}

    BinaryCondition:
      description: Holds when a binary result equals `value`.
      type: object
      required: [kind, value]
      properties:
        kind: {type: string, const: binary}
        value: {type: boolean}

    CategoricalCondition:
      description: Holds when the result's output name is among `values`.
      type: object
      required: [kind, values]
      properties:
        kind: {type: string, const: categorical}
        values:
          description: Assumed to come in no fixed order.
          type: array
          x-unordered: true
          minItems: 1
          items: {type: string, minLength: 1}
          x-sensitive: false

    NumericCondition:
      description: Holds when the score compares with `value` as `operator` says.
      type: object
      required: [kind, operator, value]
      properties:
        kind: {type: string, const: numeric}
        operator: {$ref: '#/components/schemas/Operator'}
        value: {type: number}

    Operator:
      description: A comparison of two numbers.
      type: string
      enum: [lt, lte, eq, gte, gt]

    # Actions

    Action:
      description: One thing that an action group does.
      oneOf:
        - $ref: '#/components/schemas/WebhookAction'
        - $ref: '#/components/schemas/EmailAction'
        - $ref: '#/components/schemas/SlackAction'
        - $ref: '#/components/schemas/DatasetAction'
        - $ref: '#/components/schemas/RunBehaviorAction'
      discriminator:
        propertyName: type
        mapping:
          webhook: '#/components/schemas/WebhookAction'
          email: '#/components/schemas/EmailAction'
          slack: '#/components/schemas/SlackAction'
          dataset: '#/components/schemas/DatasetAction'
          run_behavior: '#/components/schemas/RunBehaviorAction'

    # Each variant requires these fields itself, so that an unknown action may lack them.
    ActionBase:
      description: The fields that every known type of action has.
      type: object
      properties:
        id: {type: string, minLength: 1, x-sensitive: false}
        enabled: {type: boolean}

    WebhookAction:
      description: Calls a URL.
      allOf:
        - $ref: '#/components/schemas/ActionBase'
        - type: object
          required: [id, enabled, type, config]
          properties:
            type: {type: string, const: webhook}
            config: {$ref: '#/components/schemas/WebhookConfig'}

    EmailAction:
      description: Sends an email.
      allOf:
        - $ref: '#/components/schemas/ActionBase'
        - type: object
          required: [id, enabled, type, config]
          properties:
            type: {type: string, const: email}
            config: {$ref: '#/components/schemas/EmailConfig'}

    SlackAction:
      description: Posts to Slack.
      allOf:
        - $ref: '#/components/schemas/ActionBase'
        - type: object
          required: [id, enabled, type, config]
          properties:
            type: {type: string, const: slack}
            config: {$ref: '#/components/schemas/SlackConfig'}

    DatasetAction:
      description: Adds to a dataset.
      allOf:
        - $ref: '#/components/schemas/ActionBase'
        - type: object
          required: [id, enabled, type, config]
          properties:
            type: {type: string, const: dataset}
            config: {$ref: '#/components/schemas/DatasetConfig'}

    RunBehaviorAction:
      description: Runs other judges.
      allOf:
        - $ref: '#/components/schemas/ActionBase'
        - type: object
          required: [id, enabled, type, config]
          properties:
            type: {type: string, const: run_behavior}
            config: {$ref: '#/components/schemas/RunBehaviorConfig'}

    WebhookConfig:
      description: The URL to call, and the secret that goes with the call.
      type: object
      required: [url, secret]
      properties:
        url:
          description: Any part of it may be a token, as the path is for Slack.
          type: string
          minLength: 1
          x-sensitive: true
          x-mask: url
        secret: {type: string, minLength: 1, x-sensitive: true}

    EmailConfig:
      description: Who gets the email.
      type: object
      required: [email_address]
      properties:
        email_address: {type: string, minLength: 1, x-sensitive: false}

    SlackConfig:
      description: Where to post, and what. Every field may be absent.
      type: object
      properties:
        team_id: {type: string, minLength: 1, x-sensitive: false}
        channel_id: {type: string, minLength: 1, x-sensitive: false}
        message: {type: string, x-sensitive: false}
        custom_attribute_keys:
          type: array
          items: {type: string, minLength: 1}
          x-sensitive: false

    DatasetConfig:
      description: The dataset to add to.
      type: object
      required: [dataset_id]
      properties:
        dataset_id: {type: string, minLength: 1, x-sensitive: false}

    RunBehaviorConfig:
      description: The judges to run.
      type: object
      required: [judge_ids]
      properties:
        judge_ids:
          type: array
          minItems: 1
          items: {type: string, minLength: 1}
          x-sensitive: false

  examples:
    AgentJudge:
      summary: An invented Agent judge in production, with one alert.
      value:
        optimistic_eval_eligibility:
          supported: false
          byok_enabled: false
          saas_runtime: true
          blockers: [unsupported_output_type]
        judge:
          id: 5b0e7c52-8d1f-4a36-9c47-e2f1a6b3d908
          name: Refund accuracy
          judge_description: Checks quoted refunds against the policy.
          knowledge_file_id: null
          score_type: numeric
          outputs: []
          judge_version_id: c41d9a70-3e65-4b82-a1f9-70d5e8c2b634
          judge_major_version: 1
          judge_minor_version: 4
          is_latest: true
          is_production: true
          optimistic_eval_enabled: false
          preprocessor_artifact_revision_id: null
          version_created_at: '2026-09-14T08:30:00Z'
          version_updated_at: '2026-09-14T08:41:12Z'
          updated_by:
            user_id: 9f2c6b14-7a08-4d53-b6e1-3c8a5d0f7e29
            first_name: Sample
            last_name: User
            user_email: sample.user@example.com
          online_environment_names: [production]
          online_evaluation_mode: continuous
          action_config:
            action_groups:
              - id: wrong-refunds
                name: Wrong refunds
                enabled: true
                environment_names: []
                when: {kind: numeric, operator: lt, value: 0.5}
                frequency: {count: 3, window_seconds: 600}
                cooldown_seconds: 1800
                actions:
                  - id: page-billing
                    enabled: true
                    type: webhook
                    config: {url: 'https://hooks.example.com/billing', secret: example-webhook-secret}
          online_sampling_rate: 25
          online_span_triggers: {kind: and, conditions: []}
          online_session_scoring: false
          session_evaluation_count_enabled: null
          session_evaluation_idle_enabled: null
          session_evaluation_min_candidate_traces: null
          session_evaluation_max_wait_minutes: null
          judge_type: prompt
          definition:
            id: 2e8f4d61-b937-4c05-8a72-d6190f3b5ce4
            description: null
            prompt: Score from 0 to 1 how closely the quoted refund follows the policy.
            reasoning_level: normal
            min_score: 0
            max_score: 1
            model: example-model
            threshold: 0.8
