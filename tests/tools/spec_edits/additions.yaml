# Each key is a path in the spec, with S for components.schemas and OP for the operation.
# An index that starts with + appends to the list. Its number only keeps the keys apart.
S.LookupRequest.properties.locale: {type: string, enum: [en, de]}
S.LookupRequest.properties.legacy: {type: boolean, deprecated: true}
S.LookupRequest.properties.limit: {anyOf: [{type: integer, maximum: 50}, {type: 'null'}]}
S.LookupRequest.properties.force: {type: boolean}
S.LookupRequest.properties.prune: {type: string}
S.NamedVersion.enum[+]: staging
OP.parameters[+2]: {name: depth, in: query, schema: {type: integer, minimum: 1, maximum: 5}}
OP.parameters[+3]: {name: X-Trace, in: header, schema: {type: string, enum: [brief, full]}}
OP.parameters[+4]: {name: expand, in: query, schema: {type: array, items: {type: string}}}
OP.parameters[+5]: {name: region, in: cookie, schema: {type: string, maxLength: 4}}
OP.parameters[+6]: {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
OP.parameters[+7]:
  name: page
  in: query
  style: deepObject
  schema: {type: object, properties: {size: {type: integer, maximum: 9}}}
OP.parameters[+8]: {name: tags, in: query, explode: false, schema: {type: array, items: {type: string}}}
OP.responses.401:
  description: The key was refused.
  content:
    application/json:
      schema:
        type: object
        required: [reason, renew_in]
        properties: {reason: {type: string}, renew_in: {type: integer}}
OP.responses.410:
  description: The judge was deleted.
  content:
    application/json:
      schema: {type: object, required: [deleted_at], properties: {deleted_at: {type: string}}}

S.PigeonAction:
  allOf:
    - $ref: '#/components/schemas/ActionBase'
    - type: object
      required: [id, enabled, type, pin]
      properties:
        type: {type: string, const: pigeon}
        pin: {$ref: '#/components/schemas/Pin'}
S.Pin: {type: string, x-sensitive: true}
S.Action.oneOf[+]: {$ref: '#/components/schemas/PigeonAction'}
S.Action.discriminator.mapping.pigeon: '#/components/schemas/PigeonAction'

S.ActionGroup.properties.when:
  oneOf: [{$ref: '#/components/schemas/Condition'}, {type: 'null'}]
S.JudgeBase.properties.name.nullable: true
S.JudgeBase.properties.knowledge_file_id.deprecated: true
S.JudgeBase.properties.alerts: {$ref: '#/components/schemas/SlackConfig', required: [channel_id]}
S.JudgeBase.properties.counts:
  type: object
  properties: {label: {type: string}}
  additionalProperties: {type: integer}
S.JudgeBase.properties.tree: {$ref: '#/components/schemas/Tree'}
S.Tree: {type: object, additionalProperties: {$ref: '#/components/schemas/Tree'}}
S.JudgeBase.properties.rule: {$ref: '#/components/schemas/Rule'}
S.Rule:
  type: object
  properties:
    all: {type: array, items: {$ref: '#/components/schemas/Rule'}}
    any: {type: array, items: {$ref: '#/components/schemas/Rule'}}
S.JudgeBase.properties.pair: {type: array, prefixItems: [{type: string}, {type: integer}]}
S.JudgeBase.properties.foo-bar: {type: string}
S.JudgeBase.properties.foo_bar: {type: integer}
S.User.properties.password: {type: string, writeOnly: true}
S.User.required[+]: password
S.AgentJudge.allOf[1].properties.updated_by: {description: Whoever wrote the prompt.}

OP.responses.200.headers:
  X-Request-Id: {required: true, schema: {type: string, format: uuid}}
  X-Remaining: {schema: {$ref: '#/components/schemas/Remaining'}}
  X-Window: {schema: {type: object, required: [size], properties: {size: {type: integer}}}}
  X-Regions: {schema: {type: array, minItems: 1, items: {enum: [eu, us]}}}
  X-Shard: {schema: {type: string, pattern: '^S-[0-9]{4}$'}}
  Content-Length: {required: true, schema: {type: integer}}
S.Remaining: {type: integer, minimum: 0}
