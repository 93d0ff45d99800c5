repo:
  namespace: hpcsample
  api: v2.0
