use crate::support::*;

#[test]
fn every_list_is_an_array_of_objects_that_the_text_also_names() {
    let project = Project::new();
    for (kind, key) in [
        ("scenarios", "id"),
        ("rules", "id"),
        ("behaviours", "name"),
        ("faults", "name"),
        ("quirks", "name"),
    ] {
        let list = project.run(&format!("list {kind} --json")).exits(0).json();
        let text = project.run(&format!("list {kind}")).exits(0).stdout;
        assert!(!items(&list).is_empty(), "no {kind}");
        assert!(
            items(&list)
                .iter()
                .all(|item| text.contains(item[key].as_str().unwrap())),
            "{kind}"
        );
    }
}

#[test]
fn a_rule_is_explained_with_what_checks_it() {
    let project = Project::new();
    let explained = project
        .run("explain TEAM.greeting --scenarios team.yaml")
        .exits(0);
    explained
        .says("MUST")
        .says("3.1.3")
        .says("Start the artifact")
        .says("team/question");
    project
        .run("explain team/manners --scenarios team.yaml")
        .exits(0)
        .says("team.manners");
    project
        .run("explain team.greting --scenarios team.yaml")
        .exits(2)
        .says("`team.greeting`");
}

#[test]
fn the_configurations_scenarios_are_known_too() {
    let project = Project::new();
    project.write("a2a-tck.toml", "scenarios = 'team.yaml'");
    project.run("list rules").exits(0).says("team.manners");
}

#[test]
fn completions_cover_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Project::new()
            .run(&format!("completions {shell}"))
            .exits(0)
            .says("update-baseline");
    }
}

#[test]
fn the_help_of_each_command_starts_with_what_it_does() {
    let project = Project::new();
    let overview = project.run("--help").stdout;
    let commands = overview.lines().skip_while(|it| *it != "Commands:").skip(1);
    let commands: Vec<_> = commands.map_while(|it| it.trim().split_once(' ')).collect();
    assert!(commands.len() > 5, "{overview}");
    for (name, summary) in commands.into_iter().filter(|(name, _)| *name != "help") {
        let help = project.run(&format!("{name} --help")).stdout;
        assert_eq!(help.lines().next(), Some(summary.trim()));
    }
}
