# As additions.yaml. A recursive union with tags and no `discriminator`, as the vendor writes them.
S.Expression:
  anyOf:
    - title: Junction
      type: object
      required: [op, operands]
      properties:
        op: {type: string, enum: [and, or]}
        operands: {type: array, minItems: 1, items: {$ref: '#/components/schemas/Expression'}}
    - title: Negation
      type: object
      required: [op, operand]
      properties:
        op: {type: string, const: not}
        operand: {$ref: '#/components/schemas/Expression'}
    - title: Comparison
      type: object
      required: [op, field, value]
      properties:
        op: {type: string, enum: [eq, gt]}
        field: {type: string}
        value: {type: [string, number]}
S.ConditionDefinition.properties.expression: {$ref: '#/components/schemas/Expression'}
S.JudgeBase.properties.online_span_triggers:
  anyOf: [{type: 'null'}, {$ref: '#/components/schemas/Expression'}]
