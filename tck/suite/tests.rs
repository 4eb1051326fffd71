use super::*;

const HEAD: &str = "id: team/case\nsteps:\n";

fn load(text: &str) -> Result<Suite, String> {
    static BUILT_IN: std::sync::LazyLock<Suite> = std::sync::LazyLock::new(Suite::builtin);
    let mut suite = BUILT_IN.clone();
    suite
        .add_yaml("case.yaml", text)
        .map_err(|error| error.to_string())?;
    Ok(suite)
}

#[test]
fn each_mistake_is_named_with_its_line_and_a_fix() {
    let steps = [
        "  - cal: GetTask",
        "  - call: GetTsak",
        "  - given: complete",
        "  - call: GetTask\n    params: { idd: x }",
        "  - call: GetTask\n    params: { id: '${tsk.id}' }",
        "  - call: GetTask\n    expect: { rule: get.unknwn }",
        "  - call: GetTask\n    expect:\n      rule: get.unknown\n      error: TaskNotFoundError",
        "  - call: GetTask\n    expect:\n      rule: get.known\n      that: { path: status, exists: true }",
        "  - call: GetTask\n    expect:\n      rule: get.known\n      that: { path: $.id }",
        "  - call: GetTask\n    given: task",
        "  - given: task\n    until: finished",
        "  - given: task\n  - given: completed",
        "  - given: task\n  - close: task",
        "  - open: GetTask\n    as: stream",
        "  - open: SubscribeToTask",
        "  - call: GetTask\n\tparams: {}",
    ];
    let documents = [
        "id: get/unknown-task\nsteps: [{ given: task }]",
        "id: ../escape\nsteps: [{ given: task }]",
        "steps: [{ given: task }]",
        "id: team/case\nrequires: [streams]\nsteps: [{ given: task }]",
        "formatVersion: 2\nid: team/case\nnovel: true",
        "rules:\n  - { id: get.known, level: must, statement: Mine }",
    ];
    let texts = steps
        .map(|step| format!("{HEAD}{step}\n"))
        .into_iter()
        .chain(documents.map(str::to_owned));
    let mistakes: Vec<_> = texts.map(|text| load(&text).expect_err(&text)).collect();
    insta::assert_snapshot!(mistakes.join("\n\n"));
}

#[test]
fn a_file_as_windows_saves_it_loads_the_same() {
    let clean = "rules:\n  - { id: team.rule, level: must, statement: Ours }\n---\n\
        id: team/case\nsteps:\n  - call: ListTasks\n    expect: { rule: team.rule }\n";
    let shape = |text: &str| {
        let suite = load(text).unwrap();
        suite
            .rule("team.rule")
            .map(|rule| (rule.statement.clone(), rule.scenarios.clone()))
    };
    assert_eq!(
        shape(clean),
        Some(("Ours".to_owned(), vec!["team/case".to_owned()]))
    );
    assert_eq!(
        shape(&format!(
            "\u{FEFF}{}",
            clean.trim_end().replace('\n', "\r\n")
        )),
        shape(clean)
    );
}

#[test]
fn an_alias_bomb_is_refused() {
    let mut text = format!(
        "{HEAD}  - call: SendMessage\n    params:\n      metadata:\n        a0: &a0 [x, x, x, x, x, x, x, x]\n"
    );
    for level in 1..12 {
        let aliases = vec![format!("*a{}", level - 1); 8].join(", ");
        text += &format!("        a{level}: &a{level} [{aliases}]\n");
    }
    assert!(load(&text).unwrap_err().starts_with("case.yaml:"));
}

#[test]
fn a_folder_is_searched_for_yaml_under_any_spelling() {
    let folder = tempfile::tempdir().unwrap();
    let mut suite = Suite::builtin();
    assert!(matches!(
        suite.add_path(folder.path()),
        Err(SuiteError::Empty(_))
    ));
    fs::create_dir(folder.path().join("with space")).unwrap();
    fs::write(
        folder.path().join("with space/Case.YML"),
        format!("{HEAD}  - given: task"),
    )
    .unwrap();
    fs::write(folder.path().join("notes.txt"), "no: [yaml").unwrap();
    suite.add_path(folder.path()).unwrap();
    assert!(suite.scenarios().iter().any(|it| it.id == "team/case"));
}

#[test]
fn a_task_is_shared_unless_a_step_could_change_it() {
    let shares = |later: &str| {
        let suite = load(&format!("{HEAD}  - given: completed\n  - {later}\n")).unwrap();
        let scenario = suite
            .scenarios()
            .iter()
            .find(|it| it.id == "team/case")
            .unwrap();
        scenario.shares(&scenario.steps[0], suite.behaviour("completed"))
    };
    assert!(shares("{ call: GetTask, params: { id: '${task.id}' } }"));
    assert!(shares(
        "{ call: SendMessage, params: { message: { referenceTaskIds: ['${task.id}'] } } }"
    ));
    assert!(!shares(
        "{ call: CancelTask, params: { id: '${task.id}' } }"
    ));
    assert!(!shares(
        "{ call: SendMessage, params: { message: { contextId: '${task.contextId}' } } }"
    ));
}

#[test]
fn a_step_that_could_never_fail_on_its_version_is_a_mistake() {
    let text =
        "id: team/case\nversions: [0.3]\nsteps: [{ call: GetTask, expect: { rule: list.works } }]";
    let mistake = load(text).unwrap_err();
    assert!(
        mistake.contains("A2A 0.3 has no rule `list.works`"),
        "{mistake}"
    );
}

#[test]
fn a_scenario_keeps_only_what_its_version_has() {
    use a2a_tck_schemas::Version::{V0_3, V1_0};

    let suite = load(
        "id: team/old\nsteps: [{ given: task }]\n---\n\
        id: team/both\nversions: [0.3, 1.0]\nsteps:\n\
        - { call: ListTasks, versions: [1.0] }\n\
        - call: GetTask\n  \
          expect: [{ rule: list.works }, { rule: get.unknown }, { rule: get.known, versions: [0.3] }]\n",
    )
    .unwrap();
    let expected_rules = |id: &str, version| {
        let scenario = suite.scenarios().iter().find(|it| it.id == id)?;
        let scenario = scenario.in_version(version, &suite)?;
        let expectations = scenario.steps.iter().flat_map(|it| &it.expectations);
        let rules: Vec<_> = expectations.map(|it| it.rule.as_str()).collect();
        Some(format!("{}: {}", scenario.steps.len(), rules.join(" ")))
    };
    assert_eq!(expected_rules("team/old", V0_3), None);
    assert_eq!(
        expected_rules("team/both", V0_3).unwrap(),
        "1: get.unknown get.known"
    );
    assert_eq!(
        expected_rules("team/both", V1_0).unwrap(),
        "2: list.works get.unknown"
    );

    let rule = suite.rule("get.unknown").unwrap();
    let terms = |version| rule.in_version(version).map(|it| (it.level, it.section));
    assert_eq!(terms(V0_3), Some((Level::Should, "8.2".to_owned())));
    assert_eq!(terms(V1_0), Some((Level::Must, "3.1.3".to_owned())));
}
