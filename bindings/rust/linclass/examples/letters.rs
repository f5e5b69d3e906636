//! Trains an RBF SVM on the Letter Recognition data, given its training and test files.

use std::env;
use std::error::Error;

use linclass::{Dataset, Model, Params};

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = env::args_os().skip(1).collect();
    let [train, test] = &paths[..] else {
        return Err("usage: letters TRAIN TEST".into());
    };

    let params = Params::new("svm")?.set("C", 10)?.set("scale", "standard")?;
    let model = Model::fit(&Dataset::read(train)?, &params)?;

    let accuracy = model.evaluate(&Dataset::read(test)?, 0)?["accuracy"];
    let (_, vectors) = model.array_shape("support")?;
    println!("accuracy {accuracy:.3}, {vectors} support vectors");
    Ok(())
}
