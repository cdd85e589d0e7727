//! The table of results.

use serde_json::json;

pub struct Row {
    measure: String,
    value: f64,
    unit: &'static str,
    baseline: Option<(&'static str, f64)>,
    /// The aim in words, and whether it is met.
    aim: Option<(String, bool)>,
}

impl Row {
    pub fn new(measure: impl Into<String>, value: f64, unit: &'static str) -> Self {
        Self { measure: measure.into(), value, unit, baseline: None, aim: None }
    }

    pub fn beside(self, name: &'static str, value: f64) -> Self {
        Self { baseline: Some((name, value)), ..self }
    }

    fn aiming(self, words: String, is_met: bool) -> Self {
        Self { aim: Some((words, is_met)), ..self }
    }

    pub fn at_most(self, limit: f64) -> Self {
        let words = format!("≤ {limit} {}", self.unit);
        let is_met = self.value <= limit;
        self.aiming(words, is_met)
    }

    pub fn at_least(self, limit: f64) -> Self {
        let words = format!("≥ {limit} {}", self.unit);
        let is_met = self.value >= limit;
        self.aiming(words, is_met)
    }

    fn ratio(&self) -> Option<f64> {
        self.baseline.map(|(_, baseline)| self.value / baseline)
    }

    pub fn at_most_times(self, limit: f64) -> Self {
        let ratio = self.ratio().unwrap();
        self.aiming(format!("≤ {limit}×: {ratio:.2}×"), ratio <= limit)
    }

    pub fn times_fewer(self, limit: f64) -> Self {
        let fewer = 1.0 / self.ratio().unwrap();
        self.aiming(format!("≥ {limit}× fewer: {}×", figure(fewer)), fewer >= limit)
    }

    pub fn at_most_added(self, limit: f64) -> Self {
        let added = self.value - self.baseline.unwrap().1;
        let words = format!("≤ {limit} {} more: {}", self.unit, figure(added));
        self.aiming(words, added <= limit)
    }
}

/// Three significant digits, or all of a larger whole number.
fn figure(value: f64) -> String {
    let decimals =
        if value == 0.0 { 0.0 } else { (2.0 - value.abs().log10().floor()).clamp(0.0, 3.0) };
    format!("{value:.*}", decimals as usize)
}

pub fn as_text(rows: &[Row]) -> String {
    let cells = |row: &Row| {
        let baseline =
            row.baseline.map(|(name, value)| format!("{} {}, {name}", figure(value), row.unit));
        let (aim, met) = row
            .aim
            .as_ref()
            .map_or(("", ""), |(words, is_met)| (words, if *is_met { "yes" } else { "NO" }));

        [
            row.measure.clone(),
            format!("{} {}", figure(row.value), row.unit),
            baseline.unwrap_or_default(),
            aim.into(),
            met.into(),
        ]
    };

    let titles = ["Measure", "Partyline", "Baseline", "Aim", "Met"].map(String::from);
    let lines: Vec<_> = [titles].into_iter().chain(rows.iter().map(cells)).collect();
    let width =
        |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let padded = |line: &[String; 5]| {
        let cells =
            line.iter().enumerate().map(|(column, cell)| format!("{cell:<0$}", width(column)));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    lines.iter().map(padded).collect::<Vec<_>>().join("\n")
}

pub fn as_json(rows: &[Row]) -> String {
    let object = |row: &Row| {
        let (name, baseline) = row.baseline.unzip();
        let (aim, met) = row.aim.clone().unzip();
        json!({
            "measure": row.measure,
            "value": row.value,
            "unit": row.unit,
            "baseline": baseline,
            "baseline_name": name,
            "ratio": row.ratio(),
            "aim": aim,
            "met": met,
        })
    };
    json!({ "rows": Vec::from_iter(rows.iter().map(object)) }).to_string()
}
