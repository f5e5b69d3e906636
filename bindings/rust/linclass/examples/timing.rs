//! Prints the least seconds for a fit and for a prediction of the same rows.

use std::env;
use std::error::Error;
use std::time::{Duration, Instant};

use linclass::{Dataset, Model, Output, Params};

const REPEAT: Duration = Duration::from_millis(250);

fn print_least_seconds<T>(work: impl Fn() -> linclass::Result<T>) -> linclass::Result<T> {
    let (first, mut least) = (Instant::now(), Duration::MAX);
    loop {
        let start = Instant::now();
        let result = work()?;
        least = least.min(start.elapsed());
        if first.elapsed() >= REPEAT {
            println!("{}", least.as_secs_f64());
            return Ok(result);
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [kind, path] = &arguments[..] else {
        return Err("usage: timing KIND FILE".into());
    };
    let (params, rows) = (Params::new(kind)?, Dataset::read(path)?);
    let model = print_least_seconds(|| Model::fit(&rows, &params))?;
    print_least_seconds(|| model.predict(&rows, Output::Prediction, 0))?;
    Ok(())
}
