version: "2"
run:
  build-tags: [slow, soak, systemd]
linters:
  default: standard
  enable: [errorlint, forbidigo, misspell, nilerr, nolintlint, revive, unconvert]
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^unix\.Setgroups$
          msg: changes one thread only; syscall.Setgroups changes them all
        - pattern: ^user\.Current$
          msg: without cgo it believes $USER
    misspell:
      ignore-rules: [mapred]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
