//! The table of results.

use serde_json::json;

pub struct Row {
    measure: String,
    value: f64,
    unit: &'static str,
    baseline: Option<(&'static str, f64)>,
}

impl Row {
    pub fn new(measure: impl Into<String>, value: f64, unit: &'static str) -> Self {
        Self { measure: measure.into(), value, unit, baseline: None }
    }

    pub fn beside(self, name: &'static str, value: f64) -> Self {
        Self { baseline: Some((name, value)), ..self }
    }

    fn ratio(&self) -> Option<f64> {
        self.baseline.map(|(_, baseline)| self.value / baseline)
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
        [
            row.measure.clone(),
            format!("{} {}", figure(row.value), row.unit),
            baseline.unwrap_or_default(),
            row.ratio().map(figure).unwrap_or_default(),
        ]
    };

    let titles = ["Measure", "Partyline", "Baseline", "Ratio"].map(String::from);
    let lines: Vec<_> = [titles].into_iter().chain(rows.iter().map(cells)).collect();
    let width =
        |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let padded = |line: &[String; 4]| {
        let cells =
            line.iter().enumerate().map(|(column, cell)| format!("{cell:<0$}", width(column)));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    lines.iter().map(padded).collect::<Vec<_>>().join("\n")
}

pub fn as_json(rows: &[Row]) -> String {
    let object = |row: &Row| {
        let (name, baseline) = row.baseline.unzip();
        json!({
            "measure": row.measure,
            "value": row.value,
            "unit": row.unit,
            "baseline": baseline,
            "baseline_name": name,
            "ratio": row.ratio(),
        })
    };
    json!({ "rows": Vec::from_iter(rows.iter().map(object)) }).to_string()
}
