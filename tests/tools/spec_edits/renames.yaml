# As additions.yaml. DROP removes what is at the path.
OP.deprecated: true
OP.parameters[+]: {name: X-Tenant, in: header, required: true, schema: {type: string, minLength: 2}}
S.JudgeBase.properties.judge_description: DROP
S.JudgeBase.properties.summary: {type: [string, 'null']}
S.JudgeBase.required[2]: summary
S.CodeJudge.allOf[1].properties.judge_type.const: code
S.Judge.discriminator.mapping.custom: DROP
S.Judge.discriminator.mapping.code: '#/components/schemas/CodeJudge'
