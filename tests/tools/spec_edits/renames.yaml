# As additions.yaml. DROP removes what is at the path.
OP.deprecated: true
OP.parameters[+]: {name: X-Tenant, in: header, required: true, schema: {type: string, minLength: 2}}
OP.parameters[+1]:
  name: X-Api-Version
  in: header
  required: true
  example: '2025'
  schema: {$ref: '#/components/schemas/ApiVersion'}
S.ApiVersion: {type: string, enum: ['2025', '2026'], default: '2026'}
OP.parameters[+2]: {name: depth, in: query, required: true, schema: {type: integer, default: 0}}
S.LookupRequest.properties.locale: {type: string, default: en, examples: [de]}
S.LookupRequest.properties.optional: {type: string, default: unsent}
S.LookupRequest.required: [locale]
S.JudgeBase.properties._id: {type: string}
S.JudgeBase.properties.ScoreKind: {type: string}
S.JudgeBase.properties.int: {type: string}
S.JudgeBase.properties.judge_description: DROP
S.JudgeBase.properties.summary: {type: [string, 'null']}
S.JudgeBase.required[2]: summary
S.CodeJudge.allOf[1].properties.judge_type.const: code
S.Judge.discriminator.mapping.custom: DROP
S.Judge.discriminator.mapping.code: '#/components/schemas/CodeJudge'
