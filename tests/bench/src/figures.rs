//! Samples, their medians, and the ratios that the targets are about.

#[derive(Default)]
pub struct Figures {
    /// What was measured, of which server, and its samples.
    samples: Vec<(&'static str, String, Vec<f64>)>,
    targets: Vec<String>,
}

pub enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

pub fn percentile(samples: &mut [f64], share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share).round() as usize]
}

fn rounded(value: f64) -> String {
    format!(
        "{value:.*}",
        if value >= 100.0 {
            0
        } else if value >= 10.0 {
            1
        } else {
            2
        }
    )
}

impl Figures {
    pub fn add(&mut self, measure: &'static str, server: &str, sample: f64) {
        match self.samples.iter_mut().find(|(known, of, _)| *known == measure && of == server) {
            Some((.., samples)) => samples.push(sample),
            None => self.samples.push((measure, server.into(), vec![sample])),
        }
    }

    pub fn median(&self, measure: &str, server: &str) -> f64 {
        let (.., samples) = self.samples.iter().find(|(known, of, _)| *known == measure && of == server).unwrap();
        percentile(&mut samples.clone(), 0.5)
    }

    pub fn ratio(&self, measure: &str, server: &str, peer: &str) -> f64 {
        self.median(measure, server) / self.median(measure, peer)
    }

    pub fn target(&mut self, what: &str, value: f64, bound: Bound) {
        let (words, limit, met) = match bound {
            Bound::AtLeast(limit) => ("at least", limit, value >= limit),
            Bound::AtMost(limit) => ("at most", limit, value <= limit),
        };
        let verdict = if met { "met" } else { "missed" };
        self.targets.push(format!("| {what} | {} | {words} {limit} | {verdict} |", rounded(value)));
    }

    pub fn print(mut self) {
        let mut measures = Vec::new();
        for (measure, ..) in &self.samples {
            measures.extend((!measures.contains(measure)).then_some(*measure));
        }
        println!("| Measure | Server | Median | Lowest | Highest |\n|---|---|---|---|---|");
        for measure in measures {
            for (_, server, samples) in self.samples.iter_mut().filter(|(known, ..)| *known == measure) {
                println!(
                    "| {measure} | {server} | {} |",
                    [0.5, 0.0, 1.0].map(|share| rounded(percentile(samples, share))).join(" | ")
                );
            }
        }
        println!("\n| Ratio or figure | Measured | Target | |\n|---|---|---|---|\n{}", self.targets.join("\n"));
    }
}
