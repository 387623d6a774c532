# Writes evaluation.json. Run it from this folder: Rscript evaluation.R
suppressPackageStartupMessages({ library(rms); library(pROC); library(survey); library(ordinal) })
read <- function(name, folder = "designs") read.csv(file.path("../cases", folder, "data", paste0(name, ".csv")))
tight <- glm.control(1e-14, 100)
logistic <- function(formula, data) glm(formula, binomial, data, control = tight)
curve <- function(y, score) roc(y, round(score, 10), direction = "<", quiet = TRUE)
limits <- function(estimate, error, df = Inf) unname(c(estimate) + c(0, -1, 1) * qt(0.975, df) * c(error))
last <- function(fit, df = Inf) limits(tail(coef(fit), 1), tail(sqrt(diag(vcov(fit))), 1), df)
ratio_limits <- function(estimate, error, df) exp(limits(log(estimate), error / estimate, df))
logit_limits <- function(area, error, df) plogis(limits(qlogis(area), error / (area * (1 - area)), df))
welch <- function(parts, sizes) sum(parts)^2 / sum(parts^2 / (sizes - 1))
delong <- function(y, score) {  # the AUC, its error and Welch's degrees of freedom
  wins <- outer(round(score[y == 1], 10), round(score[y == 0], 10), function(a, b) (a > b) + (a == b) / 2)
  parts <- c(var(rowMeans(wins)), var(colMeans(wins))) / dim(wins)
  stopifnot(all.equal(sum(parts), var(curve(y, score))))
  list(area = mean(wins), error = sqrt(sum(parts)), df = welch(parts, dim(wins)))
}
wilson <- function(hits) c(mean(hits), prop.test(sum(hits), length(hits), correct = FALSE)$conf.int)
out <- list()

## Independent rows
train <- read("pima_train"); test <- read("pima_test")
model <- logistic(diabetes ~ glu + bmi + ped + age, train)
test$lp <- predict(model, test); p <- plogis(test$lp); y <- test$diabetes
scores <- val.prob(p, y, pl = FALSE)
out$val_prob <- scores[c("C (ROC)", "Brier", "Slope")]
out$youden <- unlist(coords(curve(y, p), "best")[c("sensitivity", "specificity")])
out$new_rows <- list(
  auc = do.call(logit_limits, delong(y, p)),
  calibration_intercept = last(logistic(diabetes ~ offset(lp), test)),
  calibration_slope = last(logistic(diabetes ~ lp, test)),
  sensitivity = wilson(p[y == 1] >= 0.3), specificity = wilson(p[y == 0] < 0.3),
  ppv = wilson(y[p >= 0.3] == 1), npv = wilson(y[p < 0.3] == 0))
group <- cut(p, quantile(p, 0:10 / 10), include.lowest = TRUE)
expected <- tapply(p, group, sum)
statistic <- sum((tapply(y, group, sum) - expected)^2 / (expected * (1 - expected / table(group))))
out$hosmer_lemeshow <- c(statistic, 10, pchisq(statistic, 10, lower.tail = FALSE))
knots <- quantile(test$lp, c(0.05, 0.35, 0.65, 0.95))
ends <- plogis(quantile(test$lp, c(0.01, 0.99))); grid <- seq(ends[1], ends[2], length.out = 100)[c(1, 30, 60, 100)]
smooth <- predict(lrm(diabetes ~ rcs(lp, knots), test, eps = 1e-10), data.frame(lp = qlogis(grid)), se.fit = TRUE)
out$curve <- cbind(grid, t(plogis(mapply(limits, smooth$linear.predictors, smooth$se.fit))))
paired <- function(y, a, b) with(roc.test(curve(y, a), curve(y, b), method = "delong"), c(statistic^2, p.value))
out$paired_new <- paired(y, test$lp, predict(logistic(diabetes ~ glu, train), test))
own <- function(formula) predict(logistic(formula, train))
out$paired_fitted <- paired(train$diabetes, own(diabetes ~ glu + bp), own(diabetes ~ bmi + ped))
out$paired_nested <- paired(train$diabetes, own(diabetes ~ glu), predict(model))
set.seed(1)
corrected <- validate(lrm(diabetes ~ glu + bmi + ped + age, train, x = TRUE, y = TRUE), B = 4000)[, "index.corrected"]
out$validate <- c(corrected[["Dxy"]] / 2 + 0.5, corrected[["B"]], corrected[["Slope"]])

## Surveys and clusters
schools <- logistic(met ~ ell + meals + type, read("apiclus1"))
area <- function(w, data) {
  wins <- outer(data$lp, data$lp, function(a, b) (a > b + 1e-10) + 0.5 * (abs(a - b) <= 1e-10))
  c((w * data$met) %*% wins %*% (w * (1 - data$met))) / sum(w * data$met) / sum(w * (1 - data$met))
}
under <- function(name, type, ...) {
  data <- read(name); data$lp <- predict(schools, data)
  data <- transform(data, p = plogis(lp), error = (met - plogis(lp))^2)
  design <- svydesign(..., data = data); df <- degf(design)
  ratio <- svyratio(~met, ~p, design); brier <- svymean(~error, design)
  refit <- function(formula) last(svyglm(formula, design, family = quasibinomial(), control = tight), df)
  jackknife <- withReplicates(as.svrepdesign(design, type), area)
  list(calibration_intercept = refit(met ~ offset(lp)), calibration_slope = refit(met ~ lp),
       observed_expected = ratio_limits(coef(ratio), SE(ratio), df), brier = ratio_limits(coef(brier), SE(brier), df),
       auc = logit_limits(coef(jackknife), SE(jackknife), df))
}
out$stratified <- under("apistrat", "JKn", ids = ~1, strata = ~type, weights = ~weight, fpc = ~population)
out$two_stage <- under("apiclus1", "JK1", ids = ~district, weights = ~weight)

## Ordered and unordered outcomes: odd rows are fitted, and even rows are new
voters <- read("anes96", "reference"); voters$party <- cut(voters$PID, c(-1, 1, 4, 6), labels = FALSE)
odd <- voters[c(TRUE, FALSE), ]; even <- voters[c(FALSE, TRUE), ]
ordered <- clm(factor(party) ~ selfLR + age, data = odd, gradTol = 1e-10)
even$lp <- round(c(as.matrix(even[c("selfLR", "age")]) %*% ordered$beta), 10)
agreement <- survival::concordance(party ~ lp, even, influence = 1)
freedom <- welch(tapply(agreement$dfbeta^2, even$party, sum), table(even$party))
out$ordinal <- list(concordance = logit_limits(agreement$concordance, sqrt(agreement$var), freedom),
                    calibration_slope = last(clm(factor(party) ~ lp, data = even, gradTol = 1e-10)))
unordered <- VGAM::vglm(factor(party) ~ selfLR + age, VGAM::multinomial(), odd, epsilon = 1e-12)
risks <- VGAM::predictvglm(unordered, even, type = "response")
out$multinomial <- lapply(1:3, function(k) {
  one <- data.frame(y = even$party == k, lp = qlogis(risks[, k]))
  list(auc = do.call(logit_limits, delong(one$y, one$lp)),
       calibration_intercept = last(logistic(y ~ offset(lp), one)), calibration_slope = last(logistic(y ~ lp, one)))
})

## Imputed copies
copies <- subset(read("pima_imputed"), imputation > 0)
areas <- sapply(split(copies, copies$imputation), function(one) unlist(delong(one$diabetes, predict(logistic(diabetes ~ glu + bmi + skin, one)))))
pooled <- mice::pool.scalar(areas["area", ], areas["error", ]^2, n = min(areas["df", ]) + 1, k = 1)
out$imputed <- with(pooled, logit_limits(qbar, sqrt(t), df))

## Table 1 with clusters: the jackknife by leaving out each site, with clubSandwich's degrees of freedom
cohort <- read.csv("cohort.csv"); sites <- unique(cohort$site); G <- length(sites)
left_out <- function(statistic) {
  moves <- sapply(sites, function(site) statistic(cohort[cohort$site != site, ]) - statistic(cohort))
  tcrossprod(matrix(moves, ncol = G)) * (G - 1) / G
}
means <- function(x, by) {
  cohort$x <<- x; slopes <- function(rows) coef(lm(x ~ factor(rows[[by]]), rows))[-1]
  q <- length(slopes(cohort)); fit <- lm(x ~ factor(cohort[[by]]), cohort)
  df <- clubSandwich::Wald_test(fit, clubSandwich::constrain_zero(1 + 1:q), "CR3", cluster = cohort$site)$df_denom
  c(slopes(cohort) %*% solve(left_out(slopes), slopes(cohort)) / q * df / (df + q - 1), df)
}
shares <- function(x, by) {  # Rao and Scott's F and its numerator's degrees of freedom
  O <- table(cohort[[x]], cohort[[by]]); N <- sum(O)
  V <- left_out(function(rows) as.vector(sweep(prop.table(table(rows[[x]], rows[[by]]), 2), 2, colSums(O) / N, "*")))
  grid <- expand.grid(a = rownames(O), b = colnames(O)); X <- model.matrix(~a + b, grid)
  C <- qr.resid(qr(X), model.matrix(~a * b, grid)[, -seq_len(ncol(X)), drop = FALSE]); D <- diag(N / as.vector(O))
  Delta <- solve(t(C) %*% D %*% C / N, t(C) %*% D %*% V %*% D %*% C)
  c(chisq.test(O, correct = FALSE)$statistic / sum(diag(Delta)), sum(diag(Delta))^2 / sum(diag(Delta %*% Delta)))
}
out$clustered <- sapply(c("y", "dose"), simplify = FALSE, function(by) list(
  age = means(cohort$age, by), crp = means(rank(cohort$crp), by), sex = shares("sex", by), region = shares("region", by)))

bare <- function(x) if (is.list(x)) lapply(x, bare) else unname(x)
lines <- paste0(' "', names(out), '": ', sapply(bare(out), jsonlite::toJSON, digits = I(10)))
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), "evaluation.json")
