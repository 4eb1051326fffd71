//! Push notification configs. They outlive their task's end, so that they can still be read.

use std::{ops::Bound, sync::Arc};

use a2a_tck_schemas::{
    ErrorKind, Version,
    model::{
        DeleteTaskPushNotificationConfigRequest, GetTaskPushNotificationConfigRequest,
        ListTaskPushNotificationConfigsRequest, ListTaskPushNotificationConfigsResponse,
        TaskPushNotificationConfig,
    },
};
use futures_util::{StreamExt, stream};

use super::{Admitted, admission, page, validate};
use crate::{
    edits::Deliveries,
    failure::Failure,
    limits,
    store::{Record, Update},
    webhook::{self, Webhook},
};

pub(super) fn create_config(
    call: &Admitted,
    config: TaskPushNotificationConfig,
) -> Result<TaskPushNotificationConfig, Failure> {
    validate::required("taskId", &config.task_id)?;
    validate::required("url", &config.url)?;
    let mut state = call.service.state.lock();
    let mut record = state.take(&call.owner, &config.task_id, |record| {
        check_webhook(call, &config, "")?;
        has_room(record, &config)
    })?;
    let created = add_webhook(call, &mut record, config, None);
    state.put(call.setup, record);
    Ok(created)
}

pub(super) fn get_config(
    call: &Admitted,
    request: &GetTaskPushNotificationConfigRequest,
) -> Result<TaskPushNotificationConfig, Failure> {
    let task_id = validate::required("taskId", &request.task_id)?;
    // In 0.3, a client that has set one config need not name it.
    let takes_any = call.original.version == Version::V0_3 && request.id.is_empty();
    let id = if takes_any {
        ""
    } else {
        validate::required("id", &request.id)?
    };
    let state = call.service.state.lock();
    let webhooks = &state.find(&call.owner, task_id)?.webhooks;
    let webhook = if takes_any {
        webhooks.values().next()
    } else {
        webhooks.get(id)
    };
    webhook.map(|it| it.config.clone()).ok_or_else(|| {
        let message = format_args!("the task has no push notification config `{id}`");
        Failure::new(ErrorKind::TaskNotFound, message)
    })
}

pub(super) fn list_configs(
    call: &Admitted,
    request: &ListTaskPushNotificationConfigsRequest,
) -> Result<ListTaskPushNotificationConfigsResponse, Failure> {
    let task_id = validate::required("taskId", &request.task_id)?;
    // Unlike ListTasks, this operation has no largest page size, and 0 means unset. 0.3 has no pages.
    let asked = Some(request.page_size.min(limits::WEBHOOKS_PER_TASK as i32)).filter(|it| *it != 0);
    let size = match call.original.version {
        Version::V0_3 => limits::WEBHOOKS_PER_TASK,
        Version::V1_0 => page::size(asked, call.setup)?,
    };
    let start =
        page::position::<String>(&request.page_token)?.map_or(Bound::Unbounded, Bound::Excluded);
    let state = call.service.state.lock();
    let mut rest = state
        .find(&call.owner, task_id)?
        .webhooks
        .range((start, Bound::Unbounded));
    let configs: Vec<_> = rest
        .by_ref()
        .take(size)
        .map(|(_, it)| it.config.clone())
        .collect();
    let next_page_token = page::token(rest.next().and(configs.last()).map(|last| &last.id));
    Ok(ListTaskPushNotificationConfigsResponse {
        configs,
        next_page_token,
    })
}

pub(super) fn delete_config(
    call: &Admitted,
    request: &DeleteTaskPushNotificationConfigRequest,
) -> Result<(), Failure> {
    let task_id = validate::required("taskId", &request.task_id)?;
    let id = validate::required("id", &request.id)?;
    let mut state = call.service.state.lock();
    let mut record = state.take(&call.owner, task_id, |_| Ok(()))?;
    record.webhooks.remove(id);
    state.put(call.setup, record);
    Ok(())
}

/// `prefix` is the path of the config within the request.
pub(super) fn check_webhook(
    call: &Admitted,
    config: &TaskPushNotificationConfig,
    prefix: &str,
) -> Result<(), Failure> {
    admission::push_capability(call.setup)?;
    let takes_loopback = !call.setup.policy.refuse_private_webhooks;
    webhook::check(config, &call.service.options.webhook_hosts, takes_loopback)
        .map_err(|(field, problem)| Failure::invalid(&format!("{prefix}{field}"), problem))
}

/// Stores a checked config, and delivers `opening` and every later event to it.
pub(super) fn add_webhook(
    call: &Admitted,
    record: &mut Record,
    mut config: TaskPushNotificationConfig,
    opening: Option<Arc<Update>>,
) -> TaskPushNotificationConfig {
    config.task_id.clone_from(&record.task().id);
    config.tenant.clone_from(&call.owner.tenant);
    if config.id.is_empty() {
        config.id = record.new_id();
    }

    let mut webhook = Webhook::new(config.clone());
    if !record.task().state().is_terminal() {
        let updates = stream::iter(opening).chain(record.follow().into_stream());
        let (edits, options) = (call.service.edits.clone(), &call.service.options);
        let deliveries = Deliveries::new(
            edits,
            call.setup,
            call.original,
            webhook.headers(call.original.version),
            record.task(),
        );
        webhook.size_in_bytes += deliveries.size_in_bytes();
        webhook.start(
            &options.runtime,
            options.sender.clone(),
            deliveries.of(updates),
            call.recorder.for_webhook(),
        );
    }
    record.webhooks.insert(config.id.clone(), webhook);
    config
}

pub(super) fn has_room(
    record: &Record,
    config: &TaskPushNotificationConfig,
) -> Result<(), Failure> {
    if record.webhooks.len() < limits::WEBHOOKS_PER_TASK || record.webhooks.contains_key(&config.id)
    {
        return Ok(());
    }
    let most = limits::WEBHOOKS_PER_TASK;
    Err(Failure::invalid(
        "taskId",
        format_args!("a task has at most {most} push notification configs"),
    ))
}
