# Workers for a Kafka cluster and an S3 store that you already have. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - statefulset.yaml
  - services.yaml
  - disruption-budget.yaml

# Its name carries a hash of the file, so a changed config restarts the workers one by one.
configMapGenerator:
  - name: pagecover
    files: [pagecover.yaml]

images:
  - name: pagecover
    newName: registry.example.com/pagecover
    newTag: 0.2.0
