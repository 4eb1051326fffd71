id: tenant/routes
title: Requests that carry the interface's tenant reach their task
requires: [tenant]
steps:
  - given: task
  - { call: GetTask, params: { id: "${task.id}" }, expect: { rule: tenant.routed } }
  - { call: ListTasks, params: { pageSize: 1 }, expect: { rule: tenant.routed } }
