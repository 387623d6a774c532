# Writes expected.json. Run it from this folder: Rscript expected.R
#
# The first part asks R's packages directly. No package covers every family with every option, so the second
# takes estimates from glm, vglm and clm and derives the rest numerically from the probabilities alone.
suppressPackageStartupMessages({ library(numDeriv); library(survey); library(splines) })
read <- function(name) read.csv(file.path("../cases/reference/data", paste0(name, ".csv")), stringsAsFactors = TRUE)
tight <- glm.control(1e-14, 100)
logistic <- function(formula, data) {  # glm keeps the weights of its last iterate but one, so restart
  first <- glm(formula, binomial, data, control = tight)
  do.call(glm, list(formula, binomial, data, control = tight, start = coef(first)))
}
z <- qnorm(0.975)

## Packages

birthwt <- read("birthwt")
main <- logistic(low ~ age * smoke + lwt + race + ht, birthwt)
additive <- logistic(low ~ age + lwt + race + smoke, birthwt)
rao <- function(small, large) anova(logistic(small, birthwt), logistic(large, birthwt), test = "Rao")$Rao[2]
ratios <- function(grid, method) exp(confint(emmeans::contrast(grid, method), adjust = "none")[c("estimate", "asymp.LCL", "asymp.UCL")])
curved <- logistic(low ~ bs(lwt, df = 4) + race, birthwt)
risk <- fitted(main)
decile <- cut(risk, quantile(risk, 0:10 / 10), include.lowest = TRUE)
events <- tapply(birthwt$low, decile, sum); people <- table(decile); expected <- tapply(risk, decile, sum)
roc <- pROC::roc(birthwt$low, round(risk, 10), levels = 0:1, direction = "<")
link <- predict(main, birthwt[1:5, ], se.fit = TRUE)
set.seed(1)
validated <- rms::validate(rms::lrm(low ~ age + lwt + race + smoke, birthwt, x = TRUE, y = TRUE), B = 5000)

voters <- transform(read("anes96"),
  party = cut(PID, c(-1, 1, 4, 6), labels = FALSE), school = cut(educ, c(0, 3, 5, 7), c("a", "b", "c")),
  shift = logpopul / 5, weight = 1 + age %% 4)
voters$side <- factor(voters$party)
ranked <- ordinal::clm(side ~ selfLR + school + age, data = voters, control = list(gradTol = 1e-10))
unranked <- VGAM::vglm(side ~ selfLR + school + age, VGAM::multinomial(refLevel = 1), voters, epsilon = 1e-12)
surveyed <- svyglm(party == 3 ~ selfLR + school + age, svydesign(~income, weights = ~weight, data = voters),
                   family = quasibinomial, control = tight)

packages <- list(
  lr = car::Anova(main, test.statistic = "LR")[["LR Chisq"]],
  score = c(rao(low ~ smoke + lwt + race + ht, low ~ age + smoke + lwt + race + ht),
            rao(low ~ age + lwt + race + ht, low ~ age + smoke + lwt + race + ht),
            sapply(c("lwt", "race", "ht", "age:smoke"), function(term) rao(update(formula(main), paste("~ . -", term)), formula(main)))),
  global_score = rao(low ~ 1, formula(main)),
  hypothesis = car::linearHypothesis(main, c("raceother = racewhite", "2 * lwt + age = -0.1"))$Chisq[2],
  gvif = car::vif(additive)[, c(1, 3)],
  linearity = c(rao(formula(additive), update(formula(additive), ~ . + I(age^2) + I(age^3))),
                rao(formula(additive), update(formula(additive), ~ . + I(lwt^2) + I(lwt^3)))),
  influence = cbind(hatvalues(main), cooks.distance(main), residuals(main, "pearson"), residuals(main), rstandard(main, type = "pearson"))[c(1:3, 187:189), ],
  prediction = plogis(link$fit + outer(link$se.fit, c(0, -z, z))),
  age_by_smoke = ratios(emmeans::emmeans(main, ~ age | smoke, at = list(age = c(20, 30))), "revpairwise"),
  smoke_by_age = ratios(emmeans::emmeans(main, ~ smoke | age, at = list(age = c(19, 23, 26))), "revpairwise"),
  white_vs_other = ratios(emmeans::emmeans(main, ~ race), list(difference = c(0, -1, 1))),
  spline = ratios(emmeans::emmeans(curved, ~ lwt, at = list(lwt = c(110, 160))), "revpairwise"),
  hosmer_lemeshow = sum((events - expected)^2 / (expected * (1 - expected / people))),
  wilson = t(mapply(function(x, n) suppressWarnings(prop.test(x, n, correct = FALSE))$conf.int, events, people)),
  roc = pROC::coords(roc)[c("specificity", "sensitivity")],
  auc = as.numeric(pROC::ci.auc(roc, 0.9, "delong")),
  classification = unclass(table(birthwt$low, risk >= 0.3)),
  corrected = c(validated["Dxy", "index.corrected"] / 2 + 0.5, validated["B", "index.corrected"]),
  ordinal_gvif = car::vif(MASS::polr(side ~ selfLR + school + age, voters, Hess = TRUE))[, 1],
  ordinal_prediction = do.call(cbind, lapply(predict(ranked, voters[1:2, c("selfLR", "school", "age")], interval = TRUE), function(m) c(t(m)))),
  multinomial_gvif = car::vif(lm(party ~ selfLR + school + age, voters))[, 1],
  multinomial_leverage = rowSums(VGAM::hatvalues(unranked))[1:5],
  multinomial_auc = sapply(1:3, function(k) as.numeric(pROC::ci.auc(voters$party == k, round(VGAM::fitted(unranked)[, k], 10), direction = "<", quiet = TRUE))),
  survey_wald = sapply(c("selfLR", "school", "age"), function(term) regTermTest(surveyed, term, df = Inf)$chisq)
)

## Every family with every option. Parameters are in the package's order: an ordinal model's cut points come last.

families <- list(
  binary = list(y = 1 + (voters$party == 3), shown = 2,
    probabilities = function(b, X, o) { odds <- exp(X %*% b + o); cbind(1, odds) / c(1 + odds) },
    columns = function(X) seq_len(ncol(X)),
    estimate = function(y, X, o, w) glm.fit(X, y - 1, w, offset = o, family = quasibinomial(), control = tight)$coefficients),
  multinomial = list(y = voters$party, shown = 1:3,
    probabilities = function(b, X, o) { odds <- cbind(1, exp(X %*% matrix(b, ncol(X)) + o)); odds / rowSums(odds) },
    columns = function(X) rep(seq_len(ncol(X)), 2),
    estimate = function(y, X, o, w) c(VGAM::coefvlm(matrix.out = TRUE, suppressWarnings(
      VGAM::vglm(factor(y) ~ X - 1, VGAM::multinomial(refLevel = 1), weights = w, offset = cbind(o, o), epsilon = 1e-13))))),
  ordinal = list(y = voters$party, shown = 1:3,
    probabilities = function(b, X, o) {
      below <- 1 / (1 + exp(outer(c(X[, -1, drop = FALSE] %*% head(b, -2)) + o, tail(b, 2), "-")))
      cbind(below, 1) - cbind(0, below)
    },
    columns = function(X) c(seq_len(ncol(X))[-1], 1, 1),
    estimate = function(y, X, o, w) {
      slopes <- X[, -1, drop = FALSE]
      fit <- ordinal::clm(if (ncol(slopes)) factor(y) ~ slopes + offset(o) else factor(y) ~ offset(o), weights = w, control = list(gradTol = 1e-10, relTol = 1e-12))
      c(fit$beta, fit$alpha)
    })
)
variants <- list(plain = list(), offset = list(offset = "shift"), HC1 = list(cov = "HC1"), HC3 = list(cov = "HC3"),
                 weights = list(weights = "weight"), cluster = list(cluster = "income"), CR1 = list(cluster = "income", cov = "CR1"),
                 everything = list(offset = "shift", weights = "weight", cluster = "income"))
design <- function(data = voters) model.matrix(~ selfLR * school + age, data)
slope <- function(f, b) jacobian(f, b, method = "complex")
quadratic <- function(v, V) drop(v %*% solve(V, v))

derive <- function(family, options) {
  X <- design(); n <- nrow(X); y <- family$y; term <- attr(X, "assign"); sandwich <- any(names(options) != "offset")
  o <- if (is.null(options$offset)) rep(0, n) else voters$shift
  w <- if (is.null(options$weights)) rep(1, n) else voters$weight / mean(voters$weight)
  model <- function(X, probabilities = function(b) family$probabilities(b, X, o)) function(b) w * log(probabilities(b)[cbind(1:n, y)])
  information <- function(f, b) -jacobian(function(b) colSums(slope(f, b)), b)
  row_information <- function(f, b) array(-jacobian(function(b) c(slope(f, b)), b), c(n, length(b), length(b)))
  # One Newton step from b without each row, in the directions that are free.
  deletions <- function(f, b, free = seq_along(b), rows = row_information(f, b)) {
    S <- slope(f, b); H <- colSums(rows)
    t(sapply(1:n, function(i) { d <- 0 * b; d[free] <- solve((H - rows[i, , ])[free, free], S[i, free]); c(d, S[i, ] + rows[i, , ] %*% d) }))
  }
  df <- if (!is.null(options$cluster)) 23 else if (!is.null(options$weights)) n - 1 else Inf
  meat <- function(f, b, free, rows) {
    S <- slope(f, b); units <- if (is.null(options$cluster)) 1:n else voters$income
    if (!sandwich) colSums(rows)
    else if (!is.null(options$weights) && is.null(options$cluster)) cov(S) * n
    else if (identical(options$cov, "CR1")) crossprod(rowsum(S, units)) * 24 / 23
    else if (!is.null(options$cluster)) tcrossprod(sapply(split(1:n, units), function(i) {
      own <- colSums(rows[i, , , drop = FALSE]); s <- colSums(S[i, , drop = FALSE])
      s + own[, free, drop = FALSE] %*% solve((colSums(rows) - own)[free, free], s[free])
    })) * 23 / 24
    else if (identical(options$cov, "HC3")) crossprod(deletions(f, b, free, rows)[, -seq_along(b)])
    else crossprod(S) * n / (n - length(free))
  }
  # Each row's information, averaged over the outcomes that it might have had.
  expected_information <- function(probabilities, b) Reduce(`+`, lapply(seq_len(max(y)), function(k) {
    J <- slope(function(b) probabilities(b)[, k], b) * sqrt(w / probabilities(b)[, k])
    array(J[, rep(seq_along(b), length(b))] * J[, rep(seq_along(b), each = length(b))], c(n, length(b), length(b)))
  }))
  score_test <- function(f, b, tested, rows = row_information(f, b)) {
    H <- colSums(rows); free <- which(!tested)
    A <- diag(length(b))[tested, , drop = FALSE]; A[, free] <- -H[tested, free] %*% solve(H[free, free])
    spread <- if (is.null(options$cluster)) meat(f, b, free, rows) else cov(rowsum(slope(f, b), voters$income)) * 24
    quadratic(c(A %*% colSums(slope(f, b))), A %*% spread %*% t(A))
  }
  best <- function(X, o2 = o) { b <- family$estimate(y, X, o2, w); list(b = b, loglik = sum(w * log(family$probabilities(b, X, o2)[cbind(1:n, y)]))) }
  test <- function(tested, kept) {
    wide <- X[, term %in% kept]; null <- best(X[, term %in% setdiff(kept, tested), drop = FALSE])
    zero <- term[term %in% kept][family$columns(wide)] %in% tested
    own <- term[family$columns(X)] %in% tested
    c(wald = quadratic(b[own], V[own, own]), score = score_test(model(wide), replace(0 * zero, !zero, null$b), zero),
      lr = if (!sandwich) 2 * (best(wide)$loglik - null$loglik))
  }
  delta <- function(f) { J <- slope(f, b); cbind(f(b), sqrt(diag(J %*% V %*% t(J)))) }
  mean_risk <- function(b, X) (colSums(w * family$probabilities(b, X, o)) / n)[family$shown]
  at_school <- lapply(c("a", "b", "c"), function(level) { d <- voters; d$school[] <- level; design(d) })
  derivative <- function(moved) delta(function(b) (8 * (mean_risk(b, moved(0.01)) - mean_risk(b, moved(-0.01))) - mean_risk(b, moved(0.02)) + mean_risk(b, moved(-0.02))) / 0.12)
  moved <- function(name) function(h) { d <- voters; d[[name]] <- d[[name]] + h; design(d) }
  change <- function(k) delta(function(b) mean_risk(b, at_school[[k]]) - mean_risk(b, at_school[[1]]))

  b <- best(X)$b; bread <- solve(information(model(X), b)); V <- bread %*% meat(model(X), b, seq_along(b), row_information(model(X), b)) %*% bread
  # Satterthwaite's degrees of freedom for each row of J under the jackknife (Pustejovsky and Tipton 2018).
  is_jackknife <- !is.null(options$cluster) && is.null(options$cov)
  freedom <- function(J) if (!is_jackknife) rep(df, nrow(J)) else {
    rows <- row_information(model(X), b); H <- colSums(rows)
    own <- lapply(split(1:n, voters$income), function(i) colSums(rows[i, , , drop = FALSE]))
    apply(J, 1, function(l) {
      A <- sapply(own, function(Hg) solve(H - Hg, l)); U <- sapply(seq_along(own), function(g) own[[g]] %*% A[, g])
      Gamma <- diag(colSums(A * U)) - t(U) %*% bread %*% U
      sum(diag(Gamma))^2 / sum(Gamma^2)
    })
  }
  # A function f of the risks, for the population: its value, error and degrees of freedom. Each row acts on it
  # through the coefficients and through its own probabilities (Graubard and Korn 1999).
  population <- function(f) {
    risks <- function(b) sapply(at_school, function(X) mean_risk(b, X)); m <- risks(b)
    J <- slope(function(b) f(matrix(risks(b), ncol = 3)), b); fitted <- diag(J %*% V %*% t(J))
    own <- do.call(cbind, lapply(at_school, function(X) family$probabilities(b, X, o)[, family$shown]))
    u <- w * sweep(own, 2, c(m)) %*% t(slope(function(r) f(matrix(r, ncol = 3)), c(m))) / n
    a <- slope(model(X), b) %*% bread %*% t(J); rows_df <- df; factor <- if (is.finite(df)) (df + 1) / df else 1
    if (!is.null(options$cluster)) { u <- rowsum(u, voters$income); a <- rowsum(a, voters$income) }
    if (is_jackknife) {
      h <- c(rowsum(w, voters$income)) / n; u <- u / (1 - h); a <- a / (1 - h); factor <- 1 / factor
      Gamma <- diag(h / (1 - h)^2) - tcrossprod(h / (1 - h)); rows_df <- sum(diag(Gamma))^2 / sum(Gamma^2)
    }
    sampled <- factor * colSums(u^2); correlation <- colSums(a * u) / sqrt(colSums(a^2) * colSums(u^2))
    welch <- (fitted + sampled)^2 / (fitted^2 / freedom(J) + sampled^2 / rows_df)
    cbind(f(matrix(m, ncol = 3)), sqrt(fitted + sampled + 2 * correlation * sqrt(fitted * sampled)), pmin(welch, pmax(freedom(J), rows_df)))
  }
  is_slope <- family$columns(X) > 1  # the rows of the Hessian for the intercepts are the mean linear predictors
  fewest_df <- min(freedom(rbind(diag(length(b))[is_slope, ], solve(bread)[!is_slope, ])))
  log_ratios <- population(function(r) c(log(r[, -1] / r[, 1])))
  logit <- delta(function(b) { p <- c(t(family$probabilities(b, X[1:2, ], o[1:2])[, family$shown])); log(p / (1 - p)) })
  steps <- deletions(model(X), b)[1:2, seq_along(b)]
  bent <- cbind(X, scale(voters$age)^2, scale(voters$age)^3); added <- family$columns(bent) > ncol(X)
  straight <- replace(0 * added, !added, b)
  result <- list(
    coefficients = cbind(b, sqrt(diag(V))),
    tests = as.list(as.data.frame(rbind(test(1, 0:3), test(2, 0:3), test(3, 0:4), test(4, 0:4), test(1:4, 0:4)))),
    prediction = plogis(logit[, 1] + outer(logit[, 2], c(0, -1, 1) * qt(0.975, fewest_df))),
    marginal_effects = rbind(derivative(moved("selfLR")), change(2), change(3), derivative(moved("age"))),
    p_values = 2 * pt(-abs(b) / sqrt(diag(V)), freedom(diag(length(b)))),
    risks = population(c)[, 1:2],
    log_risk_ratios = log_ratios[, 1:2],
    dfbetas = t(t(steps) / sqrt(diag(V))),
    cooks_distance = apply(steps, 1, quadratic, bread) / length(b),
    leverage = apply(row_information(model(X), b)[1:2, , ], 1, function(H) sum(H * bread)),
    linearity = score_test(model(bent), straight, added, expected_information(function(b) family$probabilities(b, bent, o), straight)),
    critical_value = qt(0.975, log_ratios[, 3]))
  if (identical(family, families$ordinal)) {
    own_slopes <- function(p) {
      below <- family$probabilities(head(p, length(b)), X, o)[, 1]
      above <- family$probabilities(head(p, length(b)), X, o + c(X[, -1] %*% tail(p, -length(b))))[, 3]
      cbind(below, 1 - below - above, above)
    }
    start <- c(b, rep(0, ncol(X) - 1))
    result$proportional_odds <- score_test(model(X, own_slopes), start, seq_along(start) > length(b), expected_information(own_slopes, start))
  }
  if (!sandwich) result$profile <- t(sapply(c(2, length(b)), function(j) profile(model(X), b, j)))
  result
}

profile <- function(f, b, j) sapply(c(-1, 1), function(side) {
  total <- function(b) sum(f(b)); gradient <- function(b) c(slope(total, b)); H <- -jacobian(gradient, b)
  drop_at <- function(distance) {
    at <- b + side * distance * solve(H)[, j] / sqrt(solve(H)[j, j])
    for (i in 1:25) at[-j] <- at[-j] + solve(H[-j, -j], gradient(at)[-j])
    2 * (total(b) - total(at)) - z^2
  }
  b[j] + side * sqrt(solve(H)[j, j]) * uniroot(drop_at, c(1.5, 2.5), tol = 1e-10)$root
})

grid <- lapply(families, function(family) lapply(variants, function(options) derive(family, options)))
bare <- function(x) if (is.data.frame(x) || is.matrix(x)) unname(as.matrix(x)) else if (is.list(x)) lapply(x, bare) else unname(c(x))
entries <- unlist(lapply(c(list(packages = packages), unlist(grid, recursive = FALSE)), function(group)
  paste0("{\n", paste0('  "', names(group), '": ', sapply(bare(group), jsonlite::toJSON, auto_unbox = TRUE, digits = I(10)), collapse = ",\n"), "\n}")))
writeLines(paste0("{", paste0('"', names(entries), '": ', entries, collapse = ",\n"), "}"), "expected.json")
