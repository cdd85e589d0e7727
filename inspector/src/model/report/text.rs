//! The report for a terminal.

use std::fmt;

use super::{Report, sheets::Sheet};

impl fmt::Display for Sheet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut lines = vec![self.columns.iter().map(ToString::to_string).collect::<Vec<_>>()];
        for line in &self.lines {
            let cells = lines.push_mut(line.cells.clone());
            if line.is_a_field {
                cells[self.word_columns - 1].insert_str(0, "  ");
            }
        }

        let width_of =
            |column: usize| lines.iter().map(|cells| cells[column].chars().count()).max();
        let widths: Vec<_> = (0..self.columns.len()).filter_map(width_of).collect();
        for cells in &lines {
            let padded = cells.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
                if column < self.word_columns {
                    format!("{cell:<width$}")
                } else {
                    format!("{cell:>width$}")
                }
            });
            write!(formatter, "\n{}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}\n{}", self.title(), self.summary().join("\n"))?;
        for sheet in self.sheets() {
            write!(formatter, "\n{sheet}")?;
        }

        let advice = self.advice.iter().map(|advice| format!("Advice: {advice}")).collect();
        for lines in [advice, self.conclusions()].iter().filter(|lines| !lines.is_empty()) {
            write!(formatter, "\n\n{}", lines.join("\n"))?;
        }
        Ok(())
    }
}
