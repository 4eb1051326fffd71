//! Push notification configs. They outlive their task's end, so that they can still be read.

use std::{ops::Bound, sync::Arc};

use a2a_tck_schemas::{
    ErrorKind,
    model::{
        DeleteTaskPushNotificationConfigRequest, GetTaskPushNotificationConfigRequest,
        ListTaskPushNotificationConfigsRequest, ListTaskPushNotificationConfigsResponse,
        TaskPushNotificationConfig,
    },
};
use futures_util::{StreamExt, stream};

use super::{Service, admission, page, validate};
use crate::{
    failure::Failure,
    limits,
    store::{Record, Update},
    webhook::{self, Webhook},
};

impl Service<'_> {
    pub(super) fn create_config(
        &self,
        config: TaskPushNotificationConfig,
    ) -> Result<TaskPushNotificationConfig, Failure> {
        validate::required("taskId", &config.task_id)?;
        validate::required("url", &config.url)?;
        let mut state = self.agent.state.lock();
        let mut record = state.take(&self.owner, &config.task_id, |record| {
            self.check_webhook(&config, "")?;
            has_room(record, &config)
        })?;
        let created = self.add_webhook(&mut record, config, None);
        state.put(self.setup, record);
        Ok(created)
    }

    pub(super) fn get_config(
        &self,
        request: &GetTaskPushNotificationConfigRequest,
    ) -> Result<TaskPushNotificationConfig, Failure> {
        let task_id = validate::required("taskId", &request.task_id)?;
        let id = validate::required("id", &request.id)?;
        let state = self.agent.state.lock();
        let webhook = state.find(&self.owner, task_id)?.webhooks.get(id);
        webhook.map(|it| it.config.clone()).ok_or_else(|| {
            let message = format_args!("the task has no push notification config `{id}`");
            Failure::new(ErrorKind::TaskNotFound, message)
        })
    }

    pub(super) fn list_configs(
        &self,
        request: &ListTaskPushNotificationConfigsRequest,
    ) -> Result<ListTaskPushNotificationConfigsResponse, Failure> {
        let task_id = validate::required("taskId", &request.task_id)?;
        // Unlike ListTasks, this operation has no largest page size, and 0 means unset.
        let asked =
            Some(request.page_size.min(limits::WEBHOOKS_PER_TASK as i32)).filter(|it| *it != 0);
        let size = page::size(asked, self.setup)?;
        let start = page::position::<String>(&request.page_token)?
            .map_or(Bound::Unbounded, Bound::Excluded);
        let state = self.agent.state.lock();
        let mut rest = state
            .find(&self.owner, task_id)?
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
        &self,
        request: &DeleteTaskPushNotificationConfigRequest,
    ) -> Result<(), Failure> {
        let task_id = validate::required("taskId", &request.task_id)?;
        let id = validate::required("id", &request.id)?;
        let mut state = self.agent.state.lock();
        let mut record = state.take(&self.owner, task_id, |_| Ok(()))?;
        record.webhooks.remove(id);
        state.put(self.setup, record);
        Ok(())
    }

    /// `prefix` is the path of the config within the request.
    pub(super) fn check_webhook(
        &self,
        config: &TaskPushNotificationConfig,
        prefix: &str,
    ) -> Result<(), Failure> {
        admission::push_capability(self.setup)?;
        let takes_loopback = !self.setup.policy.refuse_private_webhooks;
        webhook::check(config, &self.agent.options.webhook_hosts, takes_loopback)
            .map_err(|(field, problem)| Failure::invalid(&format!("{prefix}{field}"), problem))
    }

    /// Stores a checked config, and delivers `opening` and every later event to it.
    pub(super) fn add_webhook(
        &self,
        record: &mut Record,
        mut config: TaskPushNotificationConfig,
        opening: Option<Arc<Update>>,
    ) -> TaskPushNotificationConfig {
        config.task_id.clone_from(&record.task().id);
        config.tenant.clone_from(&self.owner.tenant);
        if config.id.is_empty() {
            config.id = record.new_id();
        }

        let mut webhook = Webhook::new(config.clone());
        if !record.task().state().is_terminal() {
            let updates = stream::iter(opening).chain(record.follow().into_stream());
            self.agent
                .start_webhook(&mut webhook, updates, self.setup, self.call);
        }
        record.webhooks.insert(config.id.clone(), webhook);
        config
    }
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
