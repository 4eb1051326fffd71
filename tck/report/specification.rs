//! Links into the specification of each protocol version.

use crate::Version;

/// The address of a section. Nothing for a rule that cites no section of A2A.
pub(crate) fn section_url(version: Version, section: &str) -> Option<String> {
    // Each line has a section's number, and the rest of its anchor.
    let (tag, anchors) = match version {
        Version::V0_3 => ("v0.3.0", include_str!("anchors-0.3.txt")),
        Version::V1_0 => ("v1.0.1", include_str!("anchors-1.0.txt")),
    };
    let number = section.split([',', ' ']).next()?;
    let mut anchors = anchors.lines().filter_map(|line| line.split_once(' '));
    let (_, words) = anchors.find(|(listed, _)| *listed == number)?;
    let digits = number.replace('.', "").to_lowercase();
    Some(format!(
        "https://github.com/a2aproject/A2A/blob/{tag}/docs/specification.md#{digits}-{words}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Suite;

    #[test]
    fn every_numbered_section_that_a_rule_cites_has_a_link() {
        for rule in Suite::builtin().rules() {
            for &version in &rule.versions {
                let section = rule.in_version(version).unwrap().section;
                let is_numbered = section.starts_with(|c: char| c.is_ascii_digit());
                let has_link = section_url(version, &section).is_some();
                assert!(has_link || !is_numbered, "{} in {version}", rule.id);
            }
        }
        let url = section_url(Version::V1_0, "3.1.5").unwrap();
        assert!(url.ends_with("v1.0.1/docs/specification.md#315-cancel-task"));
    }
}
