//! One model under two names, as when one API reports its date and another does not.

use reenact_records::same_model;

use crate::gather::Gathered;
use crate::observe::Observer;
use crate::split::is_candidate;

fn is_dated_form(dated: &str, plain: &str) -> bool {
    dated != plain && dated.starts_with(plain) && same_model(dated, plain)
}

impl Observer {
    /// Counts a dated name under its plain one. They stay apart if they are what is compared, or if
    /// there are several dates and no split's arms say that those are one side.
    pub fn join_dated(&mut self, is_split: bool) {
        while self.label.is_none()
            && self.groups.len() > 2
            && let Some((plain, dated)) = self.next_to_join(is_split)
        {
            let joined = std::mem::take(&mut self.groups[dated]);
            self.groups[plain].absorb(joined);
            self.groups.remove(dated);
        }
    }

    fn next_to_join(&self, is_split: bool) -> Option<(usize, usize)> {
        let named = [&self.question.baseline, &self.question.candidate];
        let is_named = |group: &Gathered| named.iter().any(|it| it.as_ref() == Some(&group.name));
        let groups = || self.groups.iter().enumerate();
        groups().find_map(|(place, plain)| {
            let mut forms = groups().filter(|(_, other)| {
                is_dated_form(&other.name, &plain.name)
                    && is_candidate(other) == is_candidate(plain)
            });
            let (dated_place, dated) = forms.next()?;
            let is_clear = is_split || forms.next().is_none();
            (is_clear && !(is_named(plain) && is_named(dated))).then_some((place, dated_place))
        })
    }

    /// The group with this name, or else the only one with a dated form of it.
    pub fn place(&self, name: &str) -> Option<usize> {
        let groups = || self.groups.iter().enumerate();
        let exact =
            groups().find(|(_, it)| it.name == name || it.aliases.iter().any(|it| it == name));
        let mut dated =
            groups().filter(|(_, it)| self.label.is_none() && is_dated_form(&it.name, name));
        let found = exact.or_else(|| dated.next().filter(|_| dated.next().is_none()));
        found.map(|(place, _)| place)
    }
}
