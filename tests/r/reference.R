# Writes the seeded data and R's values that the validation report ships with.
# Run it from this folder, after expected.R: Rscript reference.R
suppressPackageStartupMessages({ library(survey); library(survival) })
folder <- "../../logit_report/validation/reference"
stored <- function(data, name) {
  path <- file.path(folder, paste0(name, ".csv"))
  write.csv(data, path, row.names = FALSE, quote = FALSE)
  read.csv(path, stringsAsFactors = TRUE)
}

set.seed(1)
n <- 240
site <- sample(12, n, TRUE, prob = 1:12)
x <- round(rnorm(n), 2)
group <- sample(c("a", "b", "c"), n, TRUE)
eta <- 0.7 * x + 0.5 * (group == "b") + rnorm(12)[site]
stratum <- rep(1:6, each = 40)
people <- stored(data.frame(
  y = as.integer(eta + rlogis(n) > 0.4), grade = findInterval(eta + rlogis(n), c(-1, 0.3, 1.5)), x, z = round(x / 2 + rnorm(n), 2),
  group, site, set = rep(1:60, each = 4), stratum, unit = sample(3, n, TRUE), population = 5 + stratum,
  weight = round(rlnorm(n, 3, 0.5), 1)), "people")

gappy <- people[1:100, c("y", "x", "z", "group")]
gappy$x[runif(100) < 0.3] <- NA
gappy$group[runif(100) < 0.15] <- NA
completed <- mice::complete(mice::mice(gappy, m = 5, printFlag = FALSE), "long")
copies <- stored(data.frame(copy = completed$.imp, completed[names(gappy)]), "copies")

# One far value gives Firth's penalised likelihood a second, lower maximum near a slope of zero.
dose <- c(round(rlnorm(99, 0, 1), 2), 5000)
outlying <- stored(data.frame(y = as.integer(3 * (dose - 1) + rlogis(100) > 0), x = dose), "outlying")

cases <- list()
case <- function(name, package, table, formula, options, ..., tolerance = 1e-6) {
  program <- if (is.null(package)) "numDeriv" else paste(package, packageVersion(package))
  values <- lapply(list(...), function(value) I(unname(c(value))))
  cases[[name]] <<- list(program = program, table = table, formula = formula, options = options, tolerance = tolerance, values = values)
}
none <- setNames(list(), character())
errors <- function(covariance) sqrt(diag(as.matrix(covariance)))
t_test <- function(estimate, covariance, df) 2 * pt(-abs(estimate / errors(covariance)), df)
tight <- glm.control(1e-14, 100)
model <- y ~ x + z + group
text <- deparse(model)

## Sandwiches
plain <- glm(model, binomial, people, control = tight)
plain <- glm(model, binomial, people, control = tight, start = coef(plain))
for (kind in c("HC0", "HC1", "HC3"))
  case(paste0("sandwich_", kind), "sandwich", "people", text, list(cov = kind), std_error = errors(sandwich::vcovHC(plain, kind)))
CR1 <- sandwich::vcovCL(plain, ~site)
case("sandwich_CR1", "sandwich", "people", text, list(cluster = "site", cov = "CR1"), std_error = errors(CR1), p_value = t_test(coef(plain), CR1, 11))

## Surveys
surveyed <- function(name, design, options) {
  fit <- svyglm(model, design, family = quasibinomial, control = tight)
  fit <- do.call(svyglm, list(model, design, family = quasibinomial, control = tight, start = coef(fit)))
  d <- degf(design); wald <- sapply(c("x", "z", "group"), function(term) regTermTest(fit, term, df = Inf)$chisq); k <- c(1, 1, 2)
  case(name, "survey", "people", text, options, estimate = coef(fit), std_error = SE(fit), p_value = coef(summary(fit, df.resid = d))[, 4],
       wald_p_value = pf(wald * (d - k + 1) / (k * d), k, d - k + 1, lower.tail = FALSE), design_df = d)
}
stratified <- svydesign(~unit, strata = ~stratum, weights = ~weight, data = people, nest = TRUE)
columns <- list(weights = "weight", strata = "stratum", cluster = "unit")
surveyed("weights", svydesign(~1, weights = ~weight, data = people), columns["weights"])
surveyed("survey", stratified, columns)
surveyed("survey_subset", subset(stratified, x > 0), c(columns, subset = "x > 0"))
surveyed("survey_fpc", svydesign(~unit, strata = ~stratum, weights = ~weight, fpc = ~population, data = people, nest = TRUE), c(columns, fpc = "population"))
fit <- svyolr(factor(grade) ~ x + z + group, stratified, control = list(reltol = 1e-15, maxit = 1000))
case("survey_ordinal", "survey", "people", "grade ~ x + z + group", c(columns, ordinal = TRUE), estimate = coef(fit), std_error = errors(vcov(fit)), tolerance = 1e-4)

## Firth's method
exact <- logistf::logistf.control(maxit = 500, xconv = 1e-11, gconv = 1e-11, lconv = 1e-13)
fit <- logistf::logistf(model, people, control = exact, plcontrol = logistf::logistpl.control(xconv = 1e-10, lconv = 1e-10))
case("firth", "logistf", "people", text, list(method = "firth"), estimate = coef(fit), profile_limits = c(fit$ci.lower, fit$ci.upper),
     profile_p_value = fit$prob, penalized_loglik = fit$loglik["full"], tolerance = 1e-5)
fit <- glm(y ~ x, binomial, outlying, method = brglm2::brglmFit, type = "AS_mean", epsilon = 1e-14, start = c(-3, 3))
case("firth_outlier", "brglm2", "outlying", "y ~ x", list(method = "firth"), estimate = coef(fit), tolerance = 1e-5)
fit <- glm(model, binomial, people, method = brglm2::brglmFit, type = "AS_mean", epsilon = 1e-12)
case("firth_errors", "brglm2", "people", text, list(method = "firth"), std_error = errors(vcov(fit)))
fit <- brglm2::brmultinom(factor(grade) ~ x + z + group, data = people, type = "AS_mean", epsilon = 1e-12)
case("firth_multinomial", "brglm2", "people", "grade ~ x + z + group", list(method = "firth"), estimate = t(coef(fit)), std_error = errors(vcov(fit)))

## Matched sets and random intercepts
fit <- clogit(y ~ x + z + group + strata(set), people, eps = 1e-11)
case("matched", "survival", "people", text, list(matched = "set"), estimate = coef(fit), std_error = errors(vcov(fit)), loglik = fit$loglik[2], score_statistic = fit$score)
fit <- lme4::glmer(y ~ x + z + group + (1 | site), people, binomial, nAGQ = 25, control = lme4::glmerControl("bobyqa", optCtrl = list(rhoend = 1e-10), tolPwrss = 1e-12))
case("random", "lme4", "people", paste(text, "+ (1 | site)"), none, estimate = lme4::fixef(fit), std_error = errors(vcov(fit)),
     group_sd = fit@theta, loglik = logLik(fit), tolerance = 1e-4)
fit <- ordinal::clmm(factor(grade) ~ x + z + group + (1 | site), people, nAGQ = 25, control = ordinal::clmm.control(gradTol = 1e-9))
slopes_first <- c(4:7, 1:3)
case("random_ordinal", "ordinal", "people", "grade ~ x + z + group + (1 | site)", list(ordinal = TRUE), estimate = coef(fit)[slopes_first],
     std_error = errors(vcov(fit))[slopes_first], group_sd = fit$ST$site, loglik = logLik(fit), tolerance = 1e-3)

## Imputations
fits <- function(formula) lapply(split(copies, copies$copy), function(copy) {
  first <- glm(formula, binomial, copy, control = tight)
  do.call(glm, list(formula, binomial, copy, control = tight, start = coef(first)))
})
pooled <- mitml::testEstimates(fits(model))$estimates
D1 <- sapply(c("x", "z", "group"), function(term) mitml::testModels(fits(model), fits(update(model, paste("~ . -", term))), method = "D1")$test[, "P(>F)"])
case("imputed", "mitml", "copies", text, list(imputed = "copy"), estimate = pooled[, 1], std_error = pooled[, 2], p_value = pooled[, 5], wald_p_value = D1)

## Every family with every covariance: the values that expected.R derives for the election study
expected <- jsonlite::read_json("expected.json", simplifyVector = TRUE)
variants <- list(plain = none, offset = list(offset = "shift"), HC1 = list(cov = "HC1"), HC3 = list(cov = "HC3"), weights = list(weights = "weight"),
                 cluster = list(cluster = "income"), CR1 = list(cluster = "income", cov = "CR1"), everything = list(offset = "shift", weights = "weight", cluster = "income"))
for (family in c("binary", "multinomial", "ordinal")) for (variant in names(variants)) {
  name <- paste0(family, ".", variant); known <- expected[[name]]
  values <- list(estimate = known$coefficients[, 1], std_error = known$coefficients[, 2], p_value = known$p_values, wald = head(known$tests$wald, -1), score = head(known$tests$score, -1),
                 lr = head(known$tests$lr, -1), marginal_effects = known$marginal_effects, risks = known$risks, linearity = known$linearity,
                 proportional_odds = known$proportional_odds)
  do.call(case, c(list(name, NULL, "voters", paste(if (family == "binary") "republican" else "party", "~ selfLR * school + age"),
                       modifyList(variants[[variant]], list(ordinal = if (family == "ordinal") TRUE))), Filter(length, values)))
}

lines <- sapply(cases, jsonlite::toJSON, auto_unbox = TRUE, digits = I(10))
writeLines(c("{", paste0('"', names(cases), '": ', lines, collapse = ",\n"), "}"), file.path(folder, "cases.json"))
