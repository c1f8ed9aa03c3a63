# Writes what R prints, and the same results in full, for test_printouts.py. The data are simulated.
#   Rscript printouts.R tree       (needs the package tree)
#   Rscript printouts.R ensembles  (needs gbm and randomForest)
#   Rscript printouts.R resampling (needs boot)
set.seed(1)
n <- 300
policies <- data.frame(
  age = sample(20:70, n, TRUE), term = sample(10:30, n, TRUE), area = factor(sample(c("city", "rural", "town"), n, TRUE))
)
cost <- with(policies, 20 + 9 * (age < 35) + 6 * (area == "city") + 5 * (term > 20) + rnorm(n, 0, 4))
lapse <- with(policies, factor(ifelse(runif(n) < 0.15 + 0.45 * (age < 35) + 0.3 * (term > 24), "Yes", "No")))

record <- function(name, shown, full) {
  writeLines(capture.output(shown), file.path("printed", paste0(name, ".txt")))
  write.csv(full, file.path("printed", paste0(name, ".csv")))
}

if (commandArgs(TRUE) == "tree") {
  library(tree)
  costs <- prune.tree(tree(cost ~ ., policies), best = 6)
  record("regression", print(costs), with(costs$frame, data.frame(var, n, dev, mean = yval, row.names = rownames(costs$frame))))
  grown <- tree(lapse ~ ., policies)
  lapses <- prune.tree(grown, best = 4)
  full <- with(lapses$frame, data.frame(var, n, dev, mean = yprob[, "Yes"], row.names = rownames(lapses$frame)))
  record("classification", print(lapses), full)
  record("summary", print(summary(lapses)), full)
  validated <- cv.tree(grown, FUN = prune.misclass)
  record("cv", print(validated), with(validated, data.frame(size, dev, k, training = prune.misclass(grown)$dev)))
} else if (commandArgs(TRUE) == "resampling") {
  library(boot)
  fit <- glm(cost ~ poly(age, 2), data = cbind(policies, cost))
  deltas <- list(cv.glm(fit$data, fit)$delta, cv.glm(fit$data, fit, K = 10)$delta)
  full <- data.frame(folds = c(n, 10), raw = sapply(deltas, `[`, 1), adjusted = sapply(deltas, `[`, 2))
  full$shortcut <- mean((residuals(fit) / (1 - hatvalues(fit)))^2)
  record("delta", for (delta in deltas) print(delta), full)
} else {
  library(gbm)
  library(randomForest)
  boosted <- gbm(cost ~ ., "gaussian", cbind(policies, cost), n.trees = 200, interaction.depth = 3, cv.folds = 5, n.cores = 1)
  leaves <- sum(pretty.gbm.tree(boosted, 1)$SplitVar >= 0) + 1
  record("gbm", print(boosted), data.frame(best = which.min(boosted$cv.error), leaves))
  record("influence", print(summary(boosted, plotit = FALSE)), summary(boosted, plotit = FALSE))
  forest <- randomForest(cost ~ ., policies, mtry = 2, importance = TRUE)
  record("importance", print(importance(forest)), importance(forest))
}
