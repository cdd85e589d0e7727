//! Limits on a capture's traffic, from a TOML file, for a game's CI.

use std::collections::BTreeMap;

use partyline_net::TypeKind;
use serde::Deserialize;
use toml::Spanned;

use super::{Group, Model};

/// The names that a row can have in any game.
const BUILT_IN_ROWS: &[&str] = &[
    "input",
    "results",
    "battle stream",
    "action stream",
    "repeats",
    "timing reports",
    "framing",
    "split packets",
    "iroh",
    "lobby and chat",
    "emulator loss",
    "QUIC overhead",
    "in no message",
];
/// These have no part in steady play, so their rates are over the whole capture.
const ROWS_APART: &[&str] = &[
    "dormant, at join",
    "before admission",
    "observer feed",
    "observers' state",
    "observers' overhead",
];

/// A mistake in a budget.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
#[non_exhaustive]
pub struct BudgetError {
    /// The line that it is on, from 1.
    pub line: Option<usize>,
    /// What it is.
    pub cause: String,
}

type Limit = Spanned<f64>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Limits {
    udp_bytes: Option<Limit>,
    udp_bytes_per_second: Option<Limit>,
    guest_bytes_per_second: Option<Limit>,
    join_bytes: Option<Limit>,
    peak_bytes_per_second: Option<Limit>,
    command_p99_ms: Option<Limit>,
    advice: Option<Limit>,
    growth_percent: Option<Limit>,
    bytes_per_second: BTreeMap<String, Limit>,
    section_bytes: BTreeMap<String, Limit>,
}

/// A set of limits.
#[derive(Debug)]
pub struct Budget {
    text: String,
    limits: Limits,
}

/// One limit, and how a capture did against it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// The limit's key.
    pub key: String,
    /// The most that is allowed.
    pub limit: f64,
    /// What was measured.
    pub measured: f64,
}

impl Verdict {
    /// Whether the limit was passed.
    pub fn is_exceeded(&self) -> bool {
        self.measured > self.limit
    }
}

fn mistake(text: &str, offset: Option<usize>, cause: impl ToString) -> BudgetError {
    BudgetError {
        line: offset
            .map(|offset| text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1),
        cause: cause.to_string(),
    }
}

impl std::str::FromStr for Budget {
    type Err = BudgetError;

    fn from_str(text: &str) -> Result<Self, BudgetError> {
        let unreadable = |error: toml::de::Error| {
            mistake(
                text,
                error.span().map(|span| span.start),
                error.message().replace("f64", "a number"),
            )
        };
        Ok(Self { text: text.into(), limits: toml::from_str(text).map_err(unreadable)? })
    }
}

impl Budget {
    /// Measures a capture against every limit. A limit that cannot be measured is an error, since
    /// it would otherwise pass for ever.
    pub fn check(
        &self,
        model: &Model,
        against: Option<&Model>,
    ) -> Result<Vec<Verdict>, BudgetError> {
        if model.is_incomplete() || against.is_some_and(Model::is_incomplete) {
            return Err(mistake(
                "",
                None,
                "it cannot be checked on a capture that was cut short or is damaged",
            ));
        }

        if model.dropped_records() > 0 {
            return Err(mistake(
                "",
                None,
                "it cannot be checked on a capture from which records were dropped",
            ));
        }

        let limits = &self.limits;
        let table = model.whole_table();
        let steady = |measured: f64| {
            let why = "the capture has no steady play: nobody in it had finished joining";
            if table.steady_time > 0 { Ok(measured) } else { Err(why.to_owned()) }
        };
        let guest_rate = || steady(table.guest_rate(table.steady_total()));

        let growth = || {
            let earlier =
                against.ok_or("it needs a capture to compare with: add --against")?.whole_table();
            let before = earlier.guest_rate(earlier.steady_total());
            let after = guest_rate()?;
            if before > 0.0 {
                Ok(100.0 * (after - before) / before)
            } else {
                Err("the capture to compare with has no steady play".into())
            }
        };

        let no_commands =
            || "the capture has no timed command: record a host whose guests send some".to_owned();
        let whole: [(_, _, &dyn Fn() -> Result<f64, String>); 8] = [
            ("udp_bytes", &limits.udp_bytes, &|| {
                Ok((table.total() - table.observers_total()) as f64)
            }),
            ("udp_bytes_per_second", &limits.udp_bytes_per_second, &|| {
                steady(table.steady_rate(table.steady_total()))
            }),
            ("guest_bytes_per_second", &limits.guest_bytes_per_second, &guest_rate),
            ("peak_bytes_per_second", &limits.peak_bytes_per_second, &|| {
                steady(model.steady_peak())
            }),
            ("join_bytes", &limits.join_bytes, &|| {
                model
                    .largest_join_bytes()
                    .map(|bytes| bytes as f64)
                    .ok_or("nobody joins in the capture".into())
            }),
            ("command_p99_ms", &limits.command_p99_ms, &|| {
                model.command_ms(99.0).map(|ms| ms as f64).ok_or_else(no_commands)
            }),
            ("advice", &limits.advice, &|| Ok(model.advice().len() as f64)),
            ("growth_percent", &limits.growth_percent, &growth),
        ];

        let types = || model.manifest().into_iter().flat_map(|manifest| manifest.types());
        let row = |name: &str| {
            let rows = table.rows.iter().filter(|row| row.name == name);
            if model.has_unread_calls && rows.clone().any(|row| row.group == Group::Calls) {
                Err("some packets are compressed or cut short, so not all of this row was counted"
                    .to_owned())
            } else if ROWS_APART.contains(&name) {
                Ok(table.rate(rows.map(|row| row.sums.wire).sum()))
            } else if BUILT_IN_ROWS.contains(&name) || types().any(|(_, info)| info.name == name) {
                steady(table.steady_rate(rows.map(|row| row.steady.wire).sum()))
            } else {
                Err("this game has no row of that name".to_owned())
            }
        };

        let section = |name: &str| {
            let (index, _) = types()
                .find(|(_, info)| info.name == name && matches!(info.kind, TypeKind::Section(_)))
                .ok_or("this game has no section of that name")?;
            Ok(model.section_figures(index).map_or(0.0, |figures| figures.largest.0.into()))
        };

        let measured = whole
            .into_iter()
            .filter_map(|(key, limit, measure)| Some((key.to_owned(), limit.as_ref()?, measure())));
        let rows = limits
            .bytes_per_second
            .iter()
            .map(|(name, limit)| (format!("bytes_per_second.{name}"), limit, row(name)));

        let sections = limits
            .section_bytes
            .iter()
            .map(|(name, limit)| (format!("section_bytes.{name}"), limit, section(name)));

        let verdict = |(key, limit, measured): (String, &Limit, Result<f64, String>)| {
            let is_sound =
                limit.get_ref().is_finite() && (*limit.get_ref() >= 0.0 || key == "growth_percent");
            let measured = measured.and_then(|measured| {
                if is_sound { Ok(measured) } else { Err("a limit is a number from 0 up".into()) }
            });
            let measured = measured.map_err(|why| {
                mistake(&self.text, Some(limit.span().start), format!("`{key}`: {why}"))
            })?;
            Ok(Verdict { key, limit: *limit.get_ref(), measured })
        };

        let verdicts: Vec<_> =
            measured.chain(rows).chain(sections).map(verdict).collect::<Result<_, _>>()?;
        if verdicts.is_empty() { Err(mistake("", None, "it sets no limit")) } else { Ok(verdicts) }
    }
}
