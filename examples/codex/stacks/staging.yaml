# Each child reaches the model's API with a key that it cannot read. Give the key to the host with
#   sudo paddock secret set staging LLM_KEY --children
source: app
services:
  site: {type: static, port: 8000}
children:
  max_ttl: 4h
  gateways:
    llm:
      url: https://api.openai.com/v1
      header: authorization
      prefix: "Bearer "
      secret: LLM_KEY
      max_requests: 500
