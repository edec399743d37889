//! Pisinger's knapsack files and OR-Library's set-cover files.

use super::ReadError;
use super::cut::Rising;
use super::numbers::Numbers;
use crate::api::{Knapsack, SetCover};

const KNAPSACK: &str =
    "A knapsack file has the number of items and the capacity, then each item's profit and weight.";
const SET_COVER: &str = "A set-cover file has the numbers of rows and columns, each column's cost, \
                         then for each row a count and that many columns, numbered from 1.";

pub(super) fn knapsack(text: &str) -> Result<Knapsack, ReadError> {
    let mut numbers = Numbers::new(text, KNAPSACK).after_title();
    let items = numbers.count("the number of items")?;
    let capacity = numbers.amount("the capacity")?;
    let (mut profits, mut weights) = (Vec::new(), Vec::new());
    for item in 1..=items {
        if numbers.words_ahead(4) == 3 && item == 1 && items > 1 {
            return Err(ReadError::new(
                numbers.line,
                "an item's line has three numbers, where a profit and a weight belong",
                format!("If the first is the item's index, remove that column. {KNAPSACK}"),
            ));
        }
        profits.push(numbers.amount(format_args!("the profit of item {item} of {items}"))?);
        let line = numbers.line;
        // Taking the weight from a later row would shift every number after it.
        if numbers.words_ahead(2) == 2 && numbers.line > line {
            return Err(ReadError::new(
                line,
                format!("item {item} has a profit but no weight"),
                KNAPSACK,
            ));
        }
        weights.push(numbers.amount(format_args!("the weight of item {item} of {items}"))?);
    }
    // Some files end with an optimal choice. It is checked for shape and never kept.
    if numbers.has_number() {
        for item in 1..=items {
            let choice = numbers.signed(format_args!(
                "entry {item} of the closing row of {items} zeros and ones"
            ))?;
            if choice != 0.0 && choice != 1.0 {
                return Err(numbers.error(format!(
                    "there are more than the {items} items that the header declares"
                )));
            }
        }
    }
    numbers.expect_end(format_args!("its {items} items"))?;
    Ok(Knapsack { weights, profits, capacity })
}

pub(super) fn set_cover(text: &str) -> Result<SetCover, ReadError> {
    let mut numbers = Numbers::new(text, SET_COVER).after_title();
    let rows = numbers.count("the number of rows")?;
    let columns = numbers.count("the number of columns")?;
    let cost = |column| numbers.amount(format_args!("the cost of column {column} of {columns}"));
    let costs = (1..=columns).map(cost).collect::<Result<Vec<_>, _>>()?;
    let mut subsets = vec![Vec::new(); columns];
    let mut rising = Rising::default();
    for row in 1..=rows {
        let mut previous = 0;
        for _ in 0..numbers.whole(format_args!("the count for row {row} of {rows}"), 0, columns)? {
            let column =
                numbers.whole(format_args!("a column of row {row} of {rows}"), 1, columns)?;
            subsets[column - 1].push(row - 1);
            rising.note(std::mem::replace(&mut previous, column), column);
        }
    }
    numbers.expect_end(format_args!("its {rows} rows"))?;
    rising.refuse_cut(text)?;
    subsets.iter_mut().for_each(Vec::dedup);
    Ok(SetCover { subsets, costs, universe_size: rows })
}
