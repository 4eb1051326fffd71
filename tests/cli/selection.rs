use crate::support::*;

fn selected(arguments: &str) -> Vec<String> {
    let agent = Agent::answering(POLITE);
    let line = format!(
        "--target {} --scenarios team.yaml --report json=- {arguments}",
        agent.url
    );
    outcomes(&Project::new().run(&line).exits(0).json())
}

#[test]
fn by_scenario_rule_and_binding() {
    assert_eq!(
        selected("--only team/greeting --binding REST,grpc"),
        ["rest team/greeting passed", "grpc team/greeting passed"]
    );
    assert_eq!(
        selected("--only team.manners --binding rest"),
        ["rest team/manners passed"]
    );
    assert_eq!(
        selected("--only 'team/*' --skip team/question,team/manners --binding rest"),
        ["rest team/greeting passed"]
    );
}

#[test]
fn a_name_that_matches_nothing_is_an_error() {
    for flag in ["only", "skip", "require"] {
        let line = format!("--fixture --scenarios team.yaml --{flag} team/greting");
        Project::new().run(&line).exits(2).says("team/greeting");
    }
}

#[test]
fn a_required_check_may_not_be_skipped() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    project.check(&agent, "--require team/greeting").exits(0);
    project
        .check(&agent, "--require team")
        .exits(1)
        .says("required check skipped")
        .says("team/question");
}

#[test]
fn the_files_requirements_do_not_fail_the_rerun_of_another_check() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    project.write(
        "a2a-tck.toml",
        "scenarios = 'team.yaml'\nonly = 'team'\nrequire = 'team/question'",
    );
    project.run(&format!("--target {}", agent.url)).exits(1);
    project
        .run(&format!("--target {} --only team/greeting", agent.url))
        .exits(0);
}

#[test]
fn a_profile_is_off_by_default_and_reported_apart() {
    let (project, agent) = (Project::new(), Agent::answering(CURT));
    let profiled = sample("team.yaml")
        .replace("level: should", "level: should\n    profile: production")
        .replace("id: team/manners", "id: team/manners\nprofile: production");
    project.write("team.yaml", profiled);
    project.check(&agent, "").exits(0).omits("team.manners");
    project
        .check(&agent, "--profile production")
        .says("the production profile\n  WARN team.manners")
        .says("rest (production)");
}

#[test]
fn a_scripted_fixture_with_no_callers_gets_no_outsider() {
    let project = Project::new();
    project.write("agent.yaml", script(POLITE));
    project
        .run("--fixture --script agent.yaml --only isolation,get/unknown-task")
        .exits(0)
        .says("no second caller was given");
}
