//! Reading, listing and canceling tasks.

use std::sync::Arc;

use a2a_tck_schemas::{
    ErrorKind, Version,
    model::{
        CancelTaskRequest, GetTaskRequest, ListTasksRequest, ListTasksResponse, Task, TaskState,
    },
};

use super::{Admitted, excerpt, page, validate, view};
use crate::{
    clock::Stamp,
    failure::Failure,
    store::{Next, Query},
};

pub(super) fn get_task(call: &Admitted, request: &GetTaskRequest) -> Result<Arc<Task>, Failure> {
    let id = validate::required("id", &request.id)?;
    let history = validate::history_length("historyLength", request.history_length)?;
    let state = call.service.state.lock();
    Ok(view(state.find(&call.owner, id)?.task(), history))
}

pub(super) fn list_tasks(
    call: &Admitted,
    request: &ListTasksRequest,
) -> Result<ListTasksResponse, Failure> {
    let history = validate::history_length("historyLength", request.history_length)?;
    let status = TaskState::try_from(request.status)
        .map_err(|_| Failure::invalid("status", "this is not a task state"))?;
    let query = Query {
        context_id: Some(request.context_id.as_str()).filter(|it| !it.is_empty()),
        state: Some(status).filter(|it| *it != TaskState::Unspecified),
        since: request
            .status_timestamp_after
            .map(Stamp::at_or_after)
            .unwrap_or_default(),
        before: page::position(&request.page_token)?.map(Stamp),
        limit: page::size(request.page_size, call.setup)?,
    };
    let state = call.service.state.lock();
    let found = state.store.list(&call.owner, query);
    let tasks = found
        .records
        .iter()
        .map(|it| excerpt(it.task(), history, request.include_artifacts()));
    Ok(ListTasksResponse {
        tasks: tasks.collect(),
        next_page_token: page::token(found.next.map(|it| it.0)),
        page_size: query.limit as i32,
        total_size: found.total as i32,
    })
}

/// Canceling a canceled task changes nothing. That is no error in 1.0 (3.3.1), and is in 0.3 (8.2).
pub(super) fn cancel(call: &Admitted, request: &CancelTaskRequest) -> Result<Arc<Task>, Failure> {
    let id = validate::required("id", &request.id)?;
    let mut state = call.service.state.lock();
    let mut record = state.take(&call.owner, id, |record| match record.task().state() {
        ended
            if ended.is_terminal()
                && (ended != TaskState::Canceled || call.original.version == Version::V0_3) =>
        {
            Err(Failure::new(
                ErrorKind::TaskNotCancelable,
                format_args!("the task has already ended in {}", ended.as_str_name()),
            ))
        }
        _ => Ok(()),
    })?;
    record.set_status(
        TaskState::Canceled,
        Vec::new(),
        Next::End,
        state.store.ticker.tick(),
    );
    let task = record.task().clone();
    state.put(call.setup, record);
    Ok(task)
}
