openapi: 3.0.3
info:
  title: actiond
  version: '1'
  description: The API of the actiond daemon, on its Unix socket and on the service's TCP port. A check is called a plugin, and a job an action, as in ActionD.
servers:
  - url: http://localhost:3000
security: [{bearer: []}, {header: []}, {query: []}]
paths:
  /api/health:
    get:
      summary: Say that the service is up
      security: [{}, {bearer: []}]
      responses:
        '200':
          description: It is up
          content: {application/json: {schema: {$ref: '#/components/schemas/Health'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/openapi.yaml:
    get:
      summary: Describe the API
      responses:
        '200':
          description: This document
          content: {application/yaml: {schema: {type: string}}}
        default: {$ref: '#/components/responses/Error'}
  /metrics:
    get:
      summary: Report counts since the daemon started
      responses:
        '200':
          description: The Prometheus text format
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: '#/components/responses/Error'}
  /api/runs:
    get:
      summary: List runs, the newest first
      parameters:
        - {$ref: '#/components/parameters/repo'}
        - {$ref: '#/components/parameters/event'}
        - {$ref: '#/components/parameters/tree'}
        - {$ref: '#/components/parameters/before'}
        - {$ref: '#/components/parameters/limit'}
        - {name: ref, in: query, description: "A full ref, as refs/heads/main", schema: {type: string}}
      responses:
        '200':
          description: A page of runs, without diagnoses
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Run'}}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      summary: Start a run, join an equal one, or answer from the cache
      parameters:
        - {$ref: '#/components/parameters/followRun'}
        - {$ref: '#/components/parameters/progress'}
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/CheckRequest'}}}}
      responses:
        '200':
          description: The run or, with follow, one frame a line
          content: {application/json: {schema: {$ref: '#/components/schemas/Run'}}, application/x-ndjson: {schema: {$ref: '#/components/schemas/Frame'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/runs/{id}:
    parameters: [{$ref: '#/components/parameters/id'}]
    get:
      summary: Get a run or, given a job's id, the verdict on that job
      responses:
        '200':
          description: The run
          content: {application/json: {schema: {$ref: '#/components/schemas/Run'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/runs/{id}/follow:
    parameters: [{$ref: '#/components/parameters/id'}]
    post:
      summary: Wait for the verdict
      parameters:
        - {$ref: '#/components/parameters/progress'}
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Caller'}}}}
      responses:
        '200':
          description: One frame a line; the last has the verdict
          content: {application/x-ndjson: {schema: {$ref: '#/components/schemas/Frame'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/runs/{id}/retry:
    parameters: [{$ref: '#/components/parameters/id'}]
    post:
      summary: Run what did not pass again, on the same tree
      parameters:
        - {$ref: '#/components/parameters/followRun'}
        - {$ref: '#/components/parameters/progress'}
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Caller'}}}}
      responses:
        '200':
          description: The new run or, with follow, one frame a line
          content: {application/json: {schema: {$ref: '#/components/schemas/Run'}}, application/x-ndjson: {schema: {$ref: '#/components/schemas/Frame'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/runs/{id}/cancel:
    parameters: [{$ref: '#/components/parameters/id'}]
    post:
      summary: Stop a run or a job
      responses:
        '200':
          description: The run, once it has stopped
          content: {application/json: {schema: {$ref: '#/components/schemas/Run'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/runs/{id}/abandon:
    parameters: [{$ref: '#/components/parameters/id'}]
    post:
      summary: Stop a run, unless someone else wants its verdict
      responses:
        '200':
          description: The run
          content: {application/json: {schema: {$ref: '#/components/schemas/Run'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/runs/{id}/expect-push:
    parameters: [{$ref: '#/components/parameters/id'}]
    post:
      summary: Have the next push of the run's commit to its ref adopt the run
      responses:
        '200':
          description: The run
          content: {application/json: {schema: {$ref: '#/components/schemas/Run'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/runs/{id}/diagnosis:
    parameters: [{$ref: '#/components/parameters/id'}]
    get:
      summary: Explain a job, or a run's failures
      parameters:
        - {name: max_lines, in: query, description: Of each excerpt, schema: {type: integer}}
        - {name: max_chars, in: query, description: Of each excerpt, schema: {type: integer}}
      responses:
        '200':
          description: The diagnosis
          content: {application/json: {schema: {$ref: '#/components/schemas/finding.Diagnosis'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/pushes:
    post:
      summary: Check the refs that have arrived in a repository
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/PushRequest'}}}}
      responses:
        '200':
          description: One run for each ref
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Run'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/actions:
    get:
      summary: List jobs, the newest first
      parameters:
        - {$ref: '#/components/parameters/repo'}
        - {$ref: '#/components/parameters/event'}
        - {$ref: '#/components/parameters/tree'}
        - {$ref: '#/components/parameters/before'}
        - {$ref: '#/components/parameters/limit'}
        - {name: plugin, in: query, description: A check's name, schema: {type: string}}
        - {name: status, in: query, schema: {type: string, enum: [pending, running, needs_approval, done, failed, cancelled]}}
      responses:
        '200':
          description: A page of jobs, without diagnoses
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Job'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/action-count:
    get:
      summary: Count the jobs
      responses:
        '200':
          description: How many are stored
          content: {application/json: {schema: {type: integer}}}
        default: {$ref: '#/components/responses/Error'}
  /api/actions/by-event/{event_id}:
    parameters: [{name: event_id, in: path, required: true, schema: {type: string}}]
    get:
      summary: List an event's jobs, waiting up to 0.9 s for them to end
      security: [{}, {bearer: []}]
      responses:
        '200':
          description: >-
            The jobs, in brief without the token; none for an unknown event. A ref whose jobs would mislead has one more
            entry, named verdict:REF and with its run's id. It is running until the verdict is stored, and failed if that is no pass
          content: {application/json: {schema: {type: array, items: {anyOf: [{$ref: '#/components/schemas/Job'}, {$ref: '#/components/schemas/JobBrief'}]}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/actions/cleanup:
    post:
      summary: Delete ended runs and idle workspaces
      parameters:
        - {name: days, in: query, description: Keep what is newer; 7 by default, schema: {type: integer}}
        - {name: all, in: query, description: "Delete at any age, and the artifacts of tags too", schema: {type: boolean}}
      responses:
        '200':
          description: What was deleted
          content: {application/json: {schema: {$ref: '#/components/schemas/Cleanup'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/actions/clear-all:
    post:
      summary: Cancel what runs, and delete every job
      responses:
        '200':
          description: What was deleted
          content: {application/json: {schema: {$ref: '#/components/schemas/Cleared'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/actions/{id}:
    parameters: [{$ref: '#/components/parameters/id'}]
    get:
      summary: Get a job
      responses:
        '200':
          description: The job
          content: {application/json: {schema: {$ref: '#/components/schemas/Job'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/actions/{id}/log:
    parameters: [{$ref: '#/components/parameters/id'}]
    get:
      summary: Read a job's log
      parameters:
        - {name: offset, in: query, description: The byte to start at, schema: {type: integer}}
        - {name: follow, in: query, description: Go on until the job ends, schema: {type: boolean}}
      responses:
        '200':
          description: The log, with secrets masked
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: '#/components/responses/Error'}
  /api/actions/{id}/stream:
    parameters: [{$ref: '#/components/parameters/id'}]
    get:
      summary: Stream a job's log as server-sent events
      parameters:
        - {name: Last-Event-ID, in: header, description: The frame to resume after, schema: {type: integer}}
      responses:
        '200':
          description: One event a line; the last has done
          content: {text/event-stream: {schema: {$ref: '#/components/schemas/LogFrame'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/actions/{id}/artifacts/{file}:
    parameters: [{$ref: '#/components/parameters/id'}, {name: file, in: path, required: true, schema: {type: string}}]
    get:
      summary: Download an artifact
      responses:
        '200':
          description: The file, as an attachment
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        default: {$ref: '#/components/responses/Error'}
  /api/actions/{id}/diagnose:
    parameters: [{$ref: '#/components/parameters/id'}]
    get:
      summary: Explain a job in ActionD's terms
      responses:
        '200':
          description: The likeliest cause
          content: {application/json: {schema: {$ref: '#/components/schemas/JobAnalysis'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/actions/{id}/cancel:
    parameters: [{$ref: '#/components/parameters/id'}]
    post:
      summary: Stop a job
      responses:
        '200':
          description: The status is "error" if it had ended
          content: {application/json: {schema: {$ref: '#/components/schemas/JobReply'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/actions/{id}/retry:
    parameters: [{$ref: '#/components/parameters/id'}]
    post:
      summary: Run a failed or cancelled job again
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Caller'}}}}
      responses:
        '200':
          description: The new job's id
          content: {application/json: {schema: {$ref: '#/components/schemas/JobReply'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/actions/{id}/approve:
    parameters: [{$ref: '#/components/parameters/id'}]
    post:
      summary: Let a job that needs approval go on
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Caller'}}}}
      responses:
        '200':
          description: It was approved
          content: {application/json: {schema: {$ref: '#/components/schemas/Approved'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/plugins:
    get:
      summary: List the built-ins and plugins by name
      parameters: [{name: dir, in: query, description: A folder of the project whose view is wanted, schema: {type: string}}]
      responses:
        '200':
          description: The plugins
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Plugin'}}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      summary: Define a plugin in config.json
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/PluginEntry'}}}}
      responses:
        '201':
          description: It was created
          content: {application/json: {schema: {$ref: '#/components/schemas/PluginChange'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/plugins/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    get:
      summary: Describe a plugin
      responses:
        '200':
          description: The plugin
          content: {application/json: {schema: {$ref: '#/components/schemas/PluginDetail'}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      summary: Set keys of a plugin's entry in config.json
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/PluginEntry'}}}}
      responses:
        '200':
          description: It was updated
          content: {application/json: {schema: {$ref: '#/components/schemas/PluginChange'}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      summary: Remove a plugin that config.json defines
      responses:
        '200':
          description: It was deleted
          content: {application/json: {schema: {$ref: '#/components/schemas/PluginChange'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/plugins/{name}/toggle:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    post:
      summary: Switch a plugin for all projects or for one
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Toggle'}}}}
      responses:
        '200':
          description: It was switched
          content: {application/json: {schema: {$ref: '#/components/schemas/PluginChange'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/plugins/reload:
    post:
      summary: Search the plugin folders again
      security: [{}, {bearer: []}]
      responses:
        '200':
          description: The names of the plugins
          content: {application/json: {schema: {$ref: '#/components/schemas/Reload'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/plugins/restore-go:
    post:
      summary: Switch the Go built-ins on
      parameters: [{name: dir, in: query, description: A folder of a project whose own switches are reset too, schema: {type: string}}]
      responses:
        '200':
          description: Their names
          content: {application/json: {schema: {type: array, items: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/plugin-problems:
    get:
      summary: Say what is wrong with manifests and config.json
      responses:
        '200':
          description: Each with its file and cause
          content: {application/json: {schema: {type: array, items: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/plugin-recommendations:
    get:
      summary: Say which plugins suit a project
      parameters: [{name: dir, in: query, description: A folder of the project, schema: {type: string}}]
      responses:
        '200':
          description: The advice
          content: {application/json: {schema: {$ref: '#/components/schemas/Recommendations'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/profile:
    get:
      summary: Get the default profile
      responses:
        '200':
          description: The profile
          content: {application/json: {schema: {$ref: '#/components/schemas/Profile'}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      summary: Store the default profile
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Profile'}}}}
      responses:
        '200':
          description: The profile
          content: {application/json: {schema: {$ref: '#/components/schemas/Profile'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/ledger:
    get:
      summary: List the failures seen, the latest first
      parameters:
        - {name: search, in: query, description: Words that must all occur, schema: {type: string}}
        - {$ref: '#/components/parameters/repo'}
        - {name: category, in: query, description: Such as test or lint, schema: {type: string}}
        - {name: flaky, in: query, description: Only those that also passed on one tree, schema: {type: boolean}}
        - {name: limit, in: query, description: How many records, schema: {type: integer}}
      responses:
        '200':
          description: The records
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/finding.Record'}}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      summary: Record the findings of a log made elsewhere
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Report'}}}}
      responses:
        '200':
          description: The findings, with their history
          content: {application/json: {schema: {$ref: '#/components/schemas/finding.Job'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/watches:
    get:
      summary: List the watches on GitHub Actions, the newest first
      responses:
        '200':
          description: The watches, without their detections
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Watch'}}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      summary: Watch GitHub Actions for new failures
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/WatchRequest'}}}}
      responses:
        '200':
          description: The watch, after its first poll
          content: {application/json: {schema: {$ref: '#/components/schemas/Watch'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/watches/{id}:
    parameters: [{name: id, in: path, required: true, description: The watch's jobId or its start, schema: {type: string}}]
    get:
      summary: Read a watch
      responses:
        '200':
          description: The watch with its latest ten detections
          content: {application/json: {schema: {$ref: '#/components/schemas/Watch'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/watches/{id}/wait:
    parameters: [{name: id, in: path, required: true, description: The watch's jobId or its start, schema: {type: string}}]
    post:
      summary: Wait for a watch's next detection or its end
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/WatchWait'}}}}
      responses:
        '200':
          description: The watch with up to ten detections after the given number
          content: {application/json: {schema: {$ref: '#/components/schemas/Watch'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/watches/{id}/cancel:
    parameters: [{name: id, in: path, required: true, description: The watch's jobId or its start, schema: {type: string}}]
    post:
      summary: End a watch
      responses:
        '200':
          description: The watch
          content: {application/json: {schema: {$ref: '#/components/schemas/Watch'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/lgh/ping:
    get:
      summary: Ask whether LGH answers
      responses:
        '200':
          description: Online or offline
          content: {application/json: {schema: {$ref: '#/components/schemas/LGHPing'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/lgh/status/{name}/{sha}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}, {name: sha, in: path, required: true, schema: {type: string}}]
    get:
      summary: Pass on LGH's report about a commit
      responses:
        '200':
          description: LGH's report
          content: {application/json: {schema: {type: object}}}
        '404': {description: LGH has no status for it, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/chains:
    get:
      summary: List the healing chains by id
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [running, waiting, fix_error, paused, done, exhausted]}}
      responses:
        '200':
          description: The chains
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Chain'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/chains/health:
    get:
      summary: Say whether healing works
      responses:
        '200':
          description: Counts, settings and problems
          content: {application/json: {schema: {$ref: '#/components/schemas/ChainHealth'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/chains/config:
    post:
      summary: Override gh_oc_auto or retry_delays_min
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/ChainSetting'}}}}
      responses:
        '200':
          description: The result, or a refusal with its reason
          content: {application/json: {schema: {$ref: '#/components/schemas/ChainResult'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/chains/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get:
      summary: Get a chain with its diagnosis and attempts
      responses:
        '200':
          description: The chain
          content: {application/json: {schema: {$ref: '#/components/schemas/ChainDetail'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/chains/{id}/pause:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    post:
      summary: Keep a chain from acting
      responses:
        '200':
          description: The result, or a refusal with its reason
          content: {application/json: {schema: {$ref: '#/components/schemas/ChainResult'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/chains/{id}/resume:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    post:
      summary: Let a paused chain go on
      responses:
        '200':
          description: The result, or a refusal with its reason
          content: {application/json: {schema: {$ref: '#/components/schemas/ChainResult'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/chains/{id}/retry:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    post:
      summary: Start a chain's next attempt now
      responses:
        '200':
          description: The result, or a refusal with its reason
          content: {application/json: {schema: {$ref: '#/components/schemas/ChainResult'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/chains/{id}/issue:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    post:
      summary: Open a chain's issue now
      responses:
        '200':
          description: The result, or a refusal with its reason
          content: {application/json: {schema: {$ref: '#/components/schemas/ChainResult'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/daemon:
    get:
      summary: Describe the daemon
      responses:
        '200':
          description: Its state
          content: {application/json: {schema: {$ref: '#/components/schemas/DaemonStatus'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/daemon/token:
    get:
      summary: Get the token of the TCP listener
      responses:
        '200':
          description: The token
          content: {application/json: {schema: {$ref: '#/components/schemas/Token'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/daemon/become-service:
    post:
      summary: Make the daemon the service; on its socket only
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Service'}}}}
      responses:
        '200':
          description: Its state
          content: {application/json: {schema: {$ref: '#/components/schemas/DaemonStatus'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/daemon/restart:
    post:
      summary: Restart the service with its settings
      parameters:
        - {$ref: '#/components/parameters/force'}
      responses:
        '200':
          description: Its state before
          content: {application/json: {schema: {$ref: '#/components/schemas/DaemonStatus'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/daemon/stop:
    post:
      summary: Stop the daemon
      parameters:
        - {$ref: '#/components/parameters/force'}
      responses:
        '200':
          description: Its state before
          content: {application/json: {schema: {$ref: '#/components/schemas/DaemonStatus'}}}
        default: {$ref: '#/components/responses/Error'}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    header: {type: apiKey, in: header, name: X-ActionD-Token}
    query: {type: apiKey, in: query, name: token}
  parameters:
    id: {name: id, in: path, required: true, description: An id or at least its first four characters, schema: {type: string}}
    repo: {name: repo, in: query, description: A repository's name, schema: {type: string}}
    event: {name: event, in: query, description: An event's id, schema: {type: string}}
    tree: {name: tree, in: query, description: The full id of the git tree that was checked, schema: {type: string}}
    before: {name: before, in: query, description: The last id of the page before, schema: {type: string}}
    limit: {name: limit, in: query, description: 100 by default and at most 1000, schema: {type: integer}}
    followRun: {name: follow, in: query, description: Stream frames until the verdict, schema: {type: boolean}}
    progress: {name: progress, in: query, description: Send a frame for each change, schema: {type: boolean}}
    force: {name: force, in: query, description: Cancel running jobs instead of refusing, schema: {type: boolean}}
  responses:
    Error:
      description: The reason. 400 a wrong request, 401 no token, 403 a foreign host or origin, 404 an unknown id, 409 the wrong moment, 413 a body over 4 MiB, 503 stopping.
      content: {text/plain: {schema: {type: string}}}
  # Written from the Go types by: go test ./internal/door/server -update
  schemas:
    Analysis:
      type: object
      required: [category, type, summary, cause, hints, severity, confidence, evidence_lines]
      properties:
        alternative_types: {items: {type: string}, type: array}
        category: {type: string}
        cause: {type: string}
        confidence: {type: number}
        evidence_lines: {items: {type: string}, type: array}
        hints: {items: {type: string}, type: array}
        related_file: {type: string}
        severity: {type: string}
        summary: {type: string}
        type: {type: string}
    Approved:
      type: object
      required: [status, message, job_id, run_id]
      properties:
        job_id: {type: string}
        message: {type: string}
        run_id: {type: string}
        status: {type: string}
    Caller:
      type: object
      properties:
        env: {items: {type: string}, type: array}
    Chain:
      type: object
      required: [id, repo, workflow_path, workflow_name, head_branch, run_id, attempt, state, next_retry_at, issue_url, last_error, created_at, updated_at, summary, head_sha, run_url]
      properties:
        attempt: {type: integer}
        created_at: {type: string}
        head_branch: {type: string}
        head_sha: {type: string}
        id: {type: integer}
        issue_url: {allOf: [{type: string}], nullable: true}
        last_error: {allOf: [{type: string}], nullable: true}
        next_retry_at: {allOf: [{type: string}], nullable: true}
        pull_request_url: {type: string}
        repo: {type: string}
        run_id: {type: integer}
        run_url: {type: string}
        state: {type: string}
        summary: {type: string}
        updated_at: {type: string}
        workflow_name: {type: string}
        workflow_path: {type: string}
    ChainAttempt:
      type: object
      required: [number, kind, outcome, run_id, base_sha, proved, needs_review, published, started_at, seconds, agent_runs]
      properties:
        agent_runs: {type: integer}
        base_sha: {type: string}
        ci_run_url: {type: string}
        commit: {type: string}
        cost_usd: {type: number}
        guard: {type: string}
        input_tokens: {type: integer}
        kind: {type: string}
        needs_review: {type: boolean}
        number: {type: integer}
        outcome: {type: string}
        output_tokens: {type: integer}
        patch: {type: string}
        patch_file: {type: string}
        patch_id: {type: string}
        proof: {type: string}
        proved: {type: boolean}
        published: {type: boolean}
        pull_request: {type: integer}
        pull_request_url: {type: string}
        reasons: {items: {type: string}, type: array}
        run_id: {type: integer}
        seconds: {type: number}
        started_at: {format: date-time, type: string}
    ChainDetail:
      type: object
      required: [id, repo, workflow_path, workflow_name, head_branch, run_id, attempt, state, next_retry_at, issue_url, last_error, created_at, updated_at, summary, head_sha, run_url, attempts]
      properties:
        attempt: {type: integer}
        attempts: {items: {$ref: '#/components/schemas/ChainAttempt'}, type: array}
        created_at: {type: string}
        diagnosis: {$ref: '#/components/schemas/finding.Diagnosis'}
        head_branch: {type: string}
        head_sha: {type: string}
        id: {type: integer}
        issue_url: {allOf: [{type: string}], nullable: true}
        last_error: {allOf: [{type: string}], nullable: true}
        next_retry_at: {allOf: [{type: string}], nullable: true}
        pull_request_url: {type: string}
        repo: {type: string}
        run_id: {type: integer}
        run_url: {type: string}
        state: {type: string}
        summary: {type: string}
        updated_at: {type: string}
        workflow_name: {type: string}
        workflow_path: {type: string}
    ChainHealth:
      type: object
      required: [ok, db, tick, latest_event, chains, repos, marker, gh_oc_auto, retry_delays_min, overrides, agent_runs_left, problems]
      properties:
        agent_runs_left: {type: integer}
        chains: {additionalProperties: {type: integer}, type: object}
        db: {type: boolean}
        gh_oc_auto: {type: boolean}
        latest_event: {allOf: [{type: string}], nullable: true}
        marker: {type: string}
        ok: {type: boolean}
        overrides: {additionalProperties: {type: string}, type: object}
        problems: {items: {type: string}, type: array}
        repos: {items: {type: string}, type: array}
        retry_delays_min: {items: {type: number}, type: array}
        tick: {type: number}
        webhook_url: {type: string}
    ChainResult:
      type: object
      required: [ok]
      properties:
        issue_url: {type: string}
        message: {type: string}
        ok: {type: boolean}
        reason: {type: string}
    ChainSetting:
      type: object
      required: [key, value]
      properties:
        key: {type: string}
        value: {type: string}
    Change:
      type: object
      required: [ref, old, new]
      properties:
        new: {type: string}
        old: {type: string}
        ref: {type: string}
    CheckRequest:
      type: object
      required: [dir]
      properties:
        dir: {type: string}
        env: {items: {type: string}, type: array}
        force: {type: boolean}
        job: {type: string}
        matrix: {additionalProperties: {type: string}, type: object}
        names: {items: {type: string}, type: array}
        profile: {type: string}
        ref: {type: string}
        rev: {type: string}
        trigger: {type: string}
        workflow: {type: string}
    Cleanup:
      type: object
      required: [status, deleted_jobs, deleted_dirs, deleted_workspaces, retention_days, message]
      properties:
        deleted_dirs: {type: integer}
        deleted_jobs: {type: integer}
        deleted_workspaces: {type: integer}
        message: {type: string}
        retention_days: {type: integer}
        status: {type: string}
    Cleared:
      type: object
      required: [status, jobs_deleted, dirs_deleted, message]
      properties:
        dirs_deleted: {type: integer}
        jobs_deleted: {type: integer}
        message: {type: string}
        status: {type: string}
    Commit:
      type: object
      properties:
        author: {type: string}
        hash: {type: string}
        message: {type: string}
    DaemonStatus:
      type: object
      required: [pid, version, service, started_at, live_runs, lgh_connected]
      properties:
        config_path: {type: string}
        lgh_connected: {type: boolean}
        live_runs: {type: integer}
        pid: {type: integer}
        postgres: {type: boolean}
        service: {type: boolean}
        started_at: {format: date-time, type: string}
        url: {type: string}
        version: {type: string}
        web_dir: {type: string}
        workers: {items: {$ref: '#/components/schemas/Worker'}, type: array}
    Detection:
      type: object
      required: [number, runId, attempt, runUrl, workflow, branch, sha, next, repositoryWrites]
      properties:
        attempt: {type: integer}
        branch: {type: string}
        diagnosis: {$ref: '#/components/schemas/finding.Diagnosis'}
        diagnosisError: {type: string}
        next: {type: string}
        number: {type: integer}
        repositoryWrites: {type: boolean}
        runId: {type: integer}
        runUrl: {type: string}
        sha: {type: string}
        workflow: {type: string}
    Frame:
      type: object
      properties:
        error: {type: string}
        run: {$ref: '#/components/schemas/Run'}
    Health:
      type: object
      required: [status, service, time]
      properties:
        service: {type: string}
        status: {type: string}
        time: {format: date-time, type: string}
    Job:
      type: object
      required: [id, run_id, event_id, event_type, repo, action, plugin_name, status, cached, commit, created_at, completed_at, duration_ms]
      properties:
        action: {type: string}
        artifact_dir: {type: string}
        artifacts: {items: {type: string}, type: array}
        branch: {type: string}
        cached: {type: boolean}
        cached_from: {type: string}
        commit: {$ref: '#/components/schemas/Commit'}
        commit_author: {type: string}
        commit_message: {type: string}
        commit_sha: {type: string}
        completed_at: {format: date-time, type: string}
        created_at: {format: date-time, type: string}
        diagnosis: {$ref: '#/components/schemas/finding.Job'}
        dirty: {type: boolean}
        duration_ms: {type: integer}
        ended_at: {format: date-time, type: string}
        error: {type: string}
        error_summary: {type: string}
        event_id: {type: string}
        event_type: {type: string}
        exit_code: {type: integer}
        id: {type: string}
        intent: {type: string}
        needs: {items: {type: string}, type: array}
        original_run: {type: string}
        outcome: {type: string}
        plugin_name: {type: string}
        plugin_version: {type: string}
        profile: {type: string}
        progress: {type: string}
        raw_log_path: {type: string}
        repo: {type: string}
        result: {$ref: '#/components/schemas/JobResult'}
        retry_count: {type: integer}
        retry_of: {type: string}
        run_id: {type: string}
        started_at: {format: date-time, type: string}
        status: {type: string}
        tag: {type: string}
        tests: {$ref: '#/components/schemas/verdict.Tests'}
        tree: {type: string}
        trigger_reason: {type: string}
        worker: {type: string}
    JobAnalysis:
      type: object
      required: [job_id, plugin, repo, status, duration_ms, error_summary, analysis, related_files]
      properties:
        analysis: {allOf: [{$ref: '#/components/schemas/Analysis'}], nullable: true}
        duration_ms: {type: integer}
        error_summary: {type: string}
        job_id: {type: string}
        plugin: {type: string}
        related_files: {items: {type: string}, type: array}
        repo: {type: string}
        status: {type: string}
    JobBrief:
      type: object
      required: [id, action, plugin_name, status]
      properties:
        action: {type: string}
        id: {type: string}
        plugin_name: {type: string}
        progress: {type: string}
        status: {type: string}
    JobReply:
      type: object
      required: [status, message]
      properties:
        job_id: {type: string}
        message: {type: string}
        retried_from: {type: string}
        status: {type: string}
    JobResult:
      type: object
      required: [status, summary, metrics]
      properties:
        approved_at: {format: date-time, type: string}
        approved_by: {type: string}
        artifacts: {items: {type: string}, type: array}
        decision: {type: string}
        details: {additionalProperties: {type: string}, type: object}
        failed_step: {type: string}
        hints: {items: {type: string}, type: array}
        metrics: {properties: {duration_ms: {type: integer}}, required: [duration_ms], type: object}
        signals: {additionalProperties: {}, type: object}
        status: {type: string}
        summary: {type: string}
    LGHPing:
      type: object
      required: [status]
      properties:
        error: {type: string}
        status: {type: string}
    LogFrame:
      type: object
      required: [job_id, timestamp, line]
      properties:
        done: {type: boolean}
        is_error: {type: boolean}
        job_id: {type: string}
        line: {type: string}
        outcome: {type: string}
        progress: {type: string}
        status: {type: string}
        timestamp: {format: date-time, type: string}
    Plugin:
      type: object
      required: [name, triggers, enabled, type, isCustom, kind, profiles, source]
      properties:
        applies: {type: boolean}
        description: {type: string}
        enabled: {type: boolean}
        filter: {type: string}
        isCustom: {type: boolean}
        kind: {type: string}
        languages: {items: {type: string}, type: array}
        name: {type: string}
        note: {type: string}
        profiles: {items: {type: string}, type: array}
        repoFilter: {type: string}
        source: {type: string}
        triggers: {items: {type: string}, type: array}
        type: {type: string}
        version: {type: string}
    PluginChange:
      type: object
      required: [status, name]
      properties:
        enabled: {type: boolean}
        name: {type: string}
        project: {type: string}
        status: {type: string}
    PluginDetail:
      type: object
      required: [name, triggers, enabled, type, isCustom, kind, profiles, source]
      properties:
        applies: {type: boolean}
        args: {items: {type: string}, type: array}
        command: {type: string}
        description: {type: string}
        enabled: {type: boolean}
        filter: {type: string}
        isCustom: {type: boolean}
        kind: {type: string}
        languages: {items: {type: string}, type: array}
        name: {type: string}
        note: {type: string}
        profiles: {items: {type: string}, type: array}
        refFilter: {type: string}
        repoFilter: {type: string}
        source: {type: string}
        timeout: {type: string}
        triggers: {items: {type: string}, type: array}
        type: {type: string}
        version: {type: string}
        workingDir: {type: string}
    PluginEntry:
      type: object
      properties:
        args: {items: {type: string}, type: array}
        command: {type: string}
        enabled: {type: boolean}
        env: {additionalProperties: {type: string}, type: object}
        languages: {items: {type: string}, type: array}
        name: {type: string}
        refFilter: {type: string}
        repoFilter: {type: string}
        timeout: {type: string}
        triggers: {items: {type: string}, type: array}
        type: {type: string}
        workingDir: {type: string}
    Profile:
      type: object
      required: [profile]
      properties:
        description: {type: string}
        profile: {type: string}
        status: {type: string}
    PushRequest:
      type: object
      required: [dir, changes]
      properties:
        changes: {items: {$ref: '#/components/schemas/Change'}, type: array}
        dir: {type: string}
        env: {items: {type: string}, type: array}
    Recommendation:
      type: object
      required: [name, category, reason, priority, enabled, should_use, confidence]
      properties:
        category: {type: string}
        confidence: {type: number}
        enabled: {type: boolean}
        name: {type: string}
        priority: {type: string}
        reason: {type: string}
        should_use: {type: boolean}
    Recommendations:
      type: object
      required: [project_analysis, summary, recommendations, workflow_suggestion]
      properties:
        project_analysis: {properties: {config_files_scanned: {items: {type: string}, type: array}, detected_frameworks: {items: {type: string}, type: array}, detected_languages: {items: {type: string}, type: array}, features: {items: {type: string}, type: array}, project_type: {type: string}}, required: [detected_languages, detected_frameworks, project_type, features, config_files_scanned], type: object}
        recommendations: {items: {$ref: '#/components/schemas/Recommendation'}, type: array}
        summary: {properties: {currently_enabled: {type: integer}, recommended_plugins: {type: integer}, suggestions: {properties: {disable: {items: {type: string}, type: array}, enable: {items: {type: string}, type: array}}, required: [enable, disable], type: object}, total_plugins: {type: integer}}, required: [total_plugins, recommended_plugins, currently_enabled, suggestions], type: object}
        workflow_suggestion: {type: string}
    Reload:
      type: object
      required: [status, message, count, pluginList]
      properties:
        count: {type: integer}
        message: {type: string}
        pluginList: {items: {type: string}, type: array}
        status: {type: string}
    Report:
      type: object
      required: [sighting, job]
      properties:
        job: {$ref: '#/components/schemas/finding.Job'}
        sighting: {$ref: '#/components/schemas/finding.Sighting'}
    Run:
      type: object
      required: [run_id, success, verification, summary, commit, tree, duration, jobs]
      properties:
        changed_files: {items: {type: string}, type: array}
        commit: {type: string}
        created_at: {format: date-time, type: string}
        dirty: {type: boolean}
        duration: {type: string}
        edited_files: {items: {type: string}, type: array}
        jobs: {items: {$ref: '#/components/schemas/RunJob'}, type: array}
        needs_approval: {type: boolean}
        notes: {items: {type: string}, type: array}
        nothing_applied: {type: boolean}
        partial: {type: boolean}
        ref: {type: string}
        repo: {type: string}
        run_id: {type: string}
        running: {type: boolean}
        success: {type: boolean}
        summary: {type: string}
        tree: {type: string}
        verification: {type: string}
    RunJob:
      type: object
      required: [id, plugin, status, cached, duration]
      properties:
        artifacts: {items: {type: string}, type: array}
        cached: {type: boolean}
        cached_from: {type: string}
        diagnosis: {$ref: '#/components/schemas/finding.Job'}
        duration: {type: string}
        id: {type: string}
        outcome: {type: string}
        plugin: {type: string}
        reason: {type: string}
        started_at: {format: date-time, type: string}
        status: {type: string}
        tests: {$ref: '#/components/schemas/verdict.Tests'}
    Service:
      type: object
      required: [dir]
      properties:
        dir: {type: string}
        env: {items: {type: string}, type: array}
        repo_root: {type: string}
        web_dir: {type: string}
    Toggle:
      type: object
      required: [enabled]
      properties:
        dir: {type: string}
        enabled: {allOf: [{type: boolean}], nullable: true}
        name: {type: string}
    Token:
      type: object
      required: [token]
      properties:
        token: {type: string}
    Watch:
      type: object
      required: [markdown, jobId, repo, intervalSeconds, timeoutMinutes, once, watching, state, status, polls, detected, createdAt, deadline, repositoryWrites]
      properties:
        branch: {type: string}
        createdAt: {format: date-time, type: string}
        deadline: {format: date-time, type: string}
        detected: {type: integer}
        detections: {items: {$ref: '#/components/schemas/Detection'}, type: array}
        intervalSeconds: {type: integer}
        jobId: {type: string}
        markdown: {type: string}
        once: {type: boolean}
        polls: {type: integer}
        repo: {type: string}
        repositoryWrites: {type: boolean}
        state: {type: string}
        status: {type: string}
        timeoutMinutes: {type: integer}
        watching: {type: boolean}
        workflow: {type: string}
    WatchRequest:
      type: object
      properties:
        branch: {type: string}
        dir: {type: string}
        env: {items: {type: string}, type: array}
        intervalSeconds: {type: integer}
        once: {type: boolean}
        repo: {type: string}
        timeoutMinutes: {type: integer}
        workflow: {type: string}
    WatchWait:
      type: object
      properties:
        after: {type: integer}
        env: {items: {type: string}, type: array}
        timeoutSeconds: {type: integer}
    Worker:
      type: object
      required: [name, labels, slots, busy]
      properties:
        busy: {type: integer}
        labels: {items: {type: string}, type: array}
        name: {type: string}
        slots: {type: integer}
    finding.Diagnosis:
      type: object
      required: [markdown, suspectFiles, repositoryWrites, jobs]
      properties:
        conclusion: {type: string}
        jobs: {items: {$ref: '#/components/schemas/finding.Job'}, type: array}
        markdown: {type: string}
        notes: {items: {type: string}, type: array}
        repo: {type: string}
        repositoryWrites: {type: boolean}
        runAttempt: {type: integer}
        runId: {type: integer}
        runUrl: {type: string}
        suspectFiles: {items: {type: string}, type: array}
    finding.Job:
      type: object
      required: [name, failedSteps, transient, suspectFiles, logExcerpt, excerptLines, signatures]
      properties:
        excerptLines: {items: {items: {type: integer}, type: array}, type: array}
        failedSteps: {items: {type: string}, type: array}
        id: {type: string}
        logError: {type: string}
        logExcerpt: {type: string}
        name: {type: string}
        sameCause: {items: {type: string}, type: array}
        signatures: {items: {$ref: '#/components/schemas/finding.Signature'}, type: array}
        suspectFiles: {items: {type: string}, type: array}
        transient: {type: boolean}
    finding.Record:
      type: object
      required: [id, text, category, type, count, flaky, firstSeenAt, lastSeenAt]
      properties:
        category: {type: string}
        count: {type: integer}
        file: {type: string}
        firstSeenAt: {format: date-time, type: string}
        flaky: {type: boolean}
        flakyRun: {type: string}
        id: {type: string}
        lastCheck: {type: string}
        lastRepo: {type: string}
        lastRunUrl: {type: string}
        lastSeenAt: {format: date-time, type: string}
        sightings: {items: {$ref: '#/components/schemas/finding.Sighting'}, type: array}
        test: {type: string}
        text: {type: string}
        type: {type: string}
    finding.Sighting:
      type: object
      required: [source, place, at]
      properties:
        at: {format: date-time, type: string}
        check: {type: string}
        place: {type: string}
        repo: {type: string}
        source: {type: string}
    finding.Signature:
      type: object
      required: [id, text, category, type, evidence, logLine, lines, hints, confidence, seenCount, firstSeenAt]
      properties:
        category: {type: string}
        confidence: {type: number}
        evidence: {type: string}
        file: {type: string}
        firstSeenAt: {format: date-time, type: string}
        hints: {items: {type: string}, type: array}
        id: {type: string}
        label: {type: string}
        labelRun: {type: string}
        line: {type: integer}
        lines: {items: {items: {type: integer}, type: array}, type: array}
        logLine: {type: integer}
        rerun: {type: string}
        seenCount: {type: integer}
        test: {type: string}
        text: {type: string}
        type: {type: string}
    verdict.Tests:
      type: object
      required: [run, failed, skipped]
      properties:
        failed: {type: integer}
        run: {type: integer}
        skipped: {type: integer}
