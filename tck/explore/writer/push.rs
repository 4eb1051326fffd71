//! The steps that manage push configs.

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use super::{Step, Writer};
use crate::explore::{moves::Push, script::without_unset};

pub(super) struct Config {
    name: String,
    url: String,
    is_deleted: bool,
}

impl Config {
    fn id(&self) -> String {
        format!("${{{}.id}}", self.name)
    }

    /// What a list of its task's configs has to show of it.
    fn in_list(&self) -> Value {
        let (rule, test) = match self.is_deleted {
            true => ("push.deleted", "excludes"),
            false => ("push.listed", "includes"),
        };
        json!({ "rule": rule, "that": { "path": "$.configs[*].url", test: self.url } })
    }
}

impl Writer {
    pub(super) fn open_webhook(&mut self) -> String {
        let name = self.name("hook");
        self.steps.push(Step::new("webhook", &*name));
        name
    }

    pub(super) fn configure_push(&mut self, index: usize, push: Push) {
        if !self.abilities.push {
            return;
        }
        let count = self.tasks[index].configs.len();
        let (step, expectation) = match push {
            Push::List => self.list_configs(index),
            Push::Create { has_id } => self.create_config(index, has_id),
            // With no config yet, making one is what leads on.
            Push::Get(_) | Push::Delete(_) if count == 0 => self.create_config(index, false),
            Push::Get(pick) => self.get_config(index, pick % count),
            Push::Delete(pick) => self.delete_config(index, pick % count),
        };
        // A finished task may refuse or drop configs.
        let task = &self.tasks[index];
        self.add_call(match task.is_over() {
            true => step,
            false => step.with("while", &*task.name).with("expect", expectation),
        });
    }

    fn create_config(&mut self, index: usize, has_id: bool) -> (Step, Value) {
        let (url, name) = (
            format!("${{{}.url}}", self.open_webhook()),
            self.name("config"),
        );
        let task = &mut self.tasks[index];
        let params =
            json!({ "taskId": task.field("id"), "id": has_id.then_some("${fresh}"), "url": url });
        let step = Step::call(
            Operation::CreateTaskPushNotificationConfig,
            without_unset(params),
        )
        .with("as", &*name)
        .with("skip-on", "ClientError");
        task.configs.push(Config {
            name,
            url,
            is_deleted: false,
        });
        (step, json!({ "rule": "push.create" }))
    }

    fn list_configs(&self, index: usize) -> (Step, Value) {
        let task = &self.tasks[index];
        let call = Step::call(
            Operation::ListTaskPushNotificationConfigs,
            json!({ "taskId": task.field("id") }),
        );
        let expectations: Vec<_> = task.configs.iter().map(Config::in_list).collect();
        match expectations.is_empty() {
            true => (call, Value::Null),
            false => (call.with("all-pages", !self.elsewhere), expectations.into()),
        }
    }

    fn get_config(&self, index: usize, place: usize) -> (Step, Value) {
        let config = &self.tasks[index].configs[place];
        let expectation = match config.is_deleted {
            true => json!({ "rule": "push.deleted", "error": "AnyError" }),
            false => {
                let same_url = json!({ "path": "$.url", "equals": config.url });
                json!({ "rule": "push.config-kept", "that": same_url })
            }
        };
        (
            self.call_on_config(Operation::GetTaskPushNotificationConfig, index, place),
            expectation,
        )
    }

    fn delete_config(&mut self, index: usize, place: usize) -> (Step, Value) {
        let config = &mut self.tasks[index].configs[place];
        let expectation = match std::mem::replace(&mut config.is_deleted, true) {
            true => {
                json!({ "rule": "push.delete-repeat", "error": "TaskNotFound", "or-result": true })
            }
            false => json!({ "rule": "push.deleted" }),
        };
        (
            self.call_on_config(Operation::DeleteTaskPushNotificationConfig, index, place),
            expectation,
        )
    }

    fn call_on_config(&self, operation: Operation, index: usize, place: usize) -> Step {
        let task = &self.tasks[index];
        Step::call(
            operation,
            json!({ "taskId": task.field("id"), "id": task.configs[place].id() }),
        )
    }
}
