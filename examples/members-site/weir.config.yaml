# A members' area behind a sign-in form.
name: members
sources:
  reports:
    type: site
    start: https://club.example/
    auth:
      type: form
      url: https://club.example/login
      fields: { user: ada, password: "${env:CLUB_PASSWORD}" }
    extract:
      - match: /reports/*
        fields: { title: h1 }
    deletes: true
