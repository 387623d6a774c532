# Writes paper.json: Table 1 and the exposure's models for cohort.csv, a made-up table. Run it in this folder.
suppressPackageStartupMessages({ library(jsonlite); library(survey); library(survival) })
d <- read.csv("cohort.csv", na.strings = ""); d$dose <- factor(d$dose, c("none", "low", "high"))
TIGHT <- glm.control(epsilon = 1e-14, maxit = 200)
design <- subset(svydesign(~unit, strata = ~stratum, weights = ~weight, nest = TRUE, data = d), age > 35)
s <- d[d$age > 35, ]
f_test <- function(b, V, df) {
  k <- length(b); W <- drop(b %*% solve(V, b))
  if (is.finite(df)) pf(W * (df - k + 1) / (k * df), k, df - k + 1, lower.tail = FALSE) else pchisq(W, k, lower.tail = FALSE)
}

# Each fitter gives coefficients, their covariance and degrees of freedom, for some terms and rows.
by_glm <- function(terms, d, keep) { g <- glm(reformulate(terms, "y"), binomial, d[keep, ], control = TIGHT); g <- update(g, start = coef(g)); list(b = coef(g), V = vcov(g), df = Inf) }
by_survey <- function(terms, d, keep) {
  part <- svydesign(~unit, strata = ~stratum, weights = ~weight, nest = TRUE, data = d)[keep & d$age > 35, ]
  fit <- function(...) do.call(svyglm, list(reformulate(terms, "y"), part, family = quasibinomial(), control = TIGHT, ...))
  g <- fit(start = coef(fit())); list(b = coef(g), V = vcov(g), df = degf(part))
}
by_jackknife <- function(terms, d, keep) {
  d <- d[keep, ]; g <- glm(reformulate(terms, "y"), binomial, d, control = TIGHT); X <- model.matrix(g); p <- fitted(g); H <- crossprod(X, X * p * (1 - p))
  moves <- sapply(split(seq_len(nrow(d)), d$site), function(i) { Z <- X[i, , drop = FALSE]; solve(H - crossprod(Z, Z * p[i] * (1 - p[i])), crossprod(Z, g$y[i] - p[i])) })
  G <- ncol(moves); V <- tcrossprod(moves) * (G - 1) / G; dimnames(V) <- dimnames(H)
  own <- lapply(split(seq_len(nrow(d)), d$site), function(i) crossprod(X[i, , drop = FALSE], X[i, , drop = FALSE] * p[i] * (1 - p[i])))
  satterthwaite <- apply(diag(ncol(X)), 1, function(l) {
    A <- sapply(own, function(Hg) solve(H - Hg, l)); U <- sapply(seq_len(G), function(k) own[[k]] %*% A[, k])
    Gamma <- diag(colSums(A * U)) - t(U) %*% solve(H, U); sum(diag(Gamma))^2 / sum(Gamma^2)
  })
  score_test <- function(i) {  # Hotelling's test of the clusters' efficient scores, without these columns
    q <- glm.fit(X[, -i], g$y, family = binomial(), control = TIGHT)$fitted.values
    S <- rowsum(lm.wfit(X[, -i], X[, i], q * (1 - q))$residuals * (g$y - q), d$site); f_test(colSums(S), G * cov(S), G - 1)
  }
  list(b = coef(g), V = V, df = satterthwaite, score_test = score_test)
}
by_clogit <- function(terms, d, keep) {
  g <- clogit(reformulate(c(terms, "strata(set)"), "y"), d[keep, ], control = coxph.control(eps = 1e-12, toler.chol = 1e-14)); list(b = coef(g), V = vcov(g), df = Inf)
}
by_clm <- function(terms, d, keep) {
  d$grade <- factor(d$grade, c("mild", "moderate", "severe"), ordered = TRUE)
  g <- ordinal::clm(reformulate(setdiff(terms, "g"), "grade"), nominal = if ("g" %in% terms) ~g, data = d[keep, ], control = list(gradTol = 1e-10)); list(b = coef(g), V = vcov(g), df = Inf)
}
by_vglm <- function(terms, d, keep) {
  d$grade <- factor(d$grade)
  g <- VGAM::vglm(reformulate(terms, "grade"), VGAM::multinomial(refLevel = 1), d[keep, ], epsilon = 1e-13); list(b = VGAM::coef(g), V = VGAM::vcov(g), df = Inf)
}
by_glmer <- function(terms, d, keep) {
  g <- lme4::glmer(reformulate(c(sub("age", "scale(age)", terms), "(1 | site)"), "y"), d[keep, ], binomial, nAGQ = 25, control = lme4::glmerControl("bobyqa"))
  list(b = lme4::fixef(g), V = as.matrix(vcov(g)), df = Inf)
}
# The coefficients whose names match, in the order of the equations.
ratios <- function(m, pattern, unit = 1) {
  i <- grep(pattern, names(m$b)); i <- i[order(sub("^[^:]*", "", names(m$b)[i]))]; b <- m$b[i]; se <- sqrt(diag(m$V))[i]; df <- rep_len(m$df, length(m$b))[i]; half <- qt(.975, df) * se
  unname(cbind(exp(unit * b), exp(unit * (b - half)), exp(unit * (b + half)), 2 * pt(-abs(b / se), df)))
}
joint <- function(m, pattern) {
  i <- grep(pattern, names(m$b))
  if (length(i) > 1 && !is.null(m$score_test)) m$score_test(i) else f_test(m$b[i], m$V[i, i, drop = FALSE], rep_len(m$df, length(m$b))[i[1]])
}
subgroups <- function(fit, d, others, groups, unit = 1) do.call(rbind, lapply(names(groups), function(name) {
  d$g <- factor(groups[[name]]); known <- !is.na(d$g); rest <- if (is.character(d[[name]])) setdiff(others, name) else others
  multiplied <- c("x", "g", rest, "x:g", paste0(rest, ":g")); p <- joint(fit(multiplied, d, known), "^x.*:g")
  own <- function(level) if (identical(fit, by_clogit)) { d$g <- relevel(d$g, level); ratios(fit(multiplied, d, known), "^x$", unit) } else ratios(fit(c("x", rest), d, d$g %in% level), "^x", unit)
  do.call(rbind, lapply(levels(d$g), function(level) cbind(own(level), p)))
}))
measured <- function(fit, raw, stages, groups, x = raw, w = rep(1, nrow(d)), used = rep(TRUE, nrow(d)), unit = 1) {
  at <- function(v, shares, keep = used) Hmisc::wtd.quantile(v[keep], w[keep], shares, normwt = TRUE)
  d$x <- x; d$q <- cut(raw, c(-Inf, at(raw, 1:3 / 4), Inf)); d$bend <- Hmisc::rcspline.eval(x, at(x, c(.05, .35, .65, .95)))
  d$median <- unname(sapply(levels(d$q), function(level) at(x, .5, used & d$q == level)))[d$q]; all <- rep(TRUE, nrow(d))
  list(ratios = do.call(rbind, lapply(stages, function(s) {
         linear <- ratios(fit(c("x", s), d, all), "^x", unit); q <- ratios(fit(c("q", s), d, all), "^q")
         do.call(rbind, lapply(seq_len(nrow(linear)), function(k) rbind(linear[k, ], q[3 * k - 2:0, ])))
       })),
       tests = unlist(lapply(stages, function(s) c(joint(fit(c("median", s), d, all), "^median"), joint(fit(c("x", "bend", s), d, all), "^bend")))),
       subgroups = subgroups(fit, d, tail(stages, 1)[[1]], groups, unit))
}
levelled <- function(fit, x, others, groups, rank = NULL) {
  d$x <- x; d$rank <- rank; stages <- list(NULL, others); all <- rep(TRUE, nrow(d))
  list(ratios = do.call(rbind, lapply(stages, function(s) ratios(fit(c("x", s), d, all), "^x"))),
       tests = if (is.null(rank)) list() else sapply(stages, function(s) joint(fit(c("rank", s), d, all), "^rank")),
       subgroups = subgroups(fit, d, others, groups))
}
two <- list(sex = d$sex, smoker = d$smoker); by_sex <- two[1]
full <- list(NULL, "age", c("age", "sex", "crp")); short <- list(NULL, "age", c("age", "sex"))
models <- list(
  measured = measured(by_glm, d$bmi, full, c(two, list(old = d$age >= 60, income = d$income > median(d$income, na.rm = TRUE)))),
  survey = measured(by_survey, d$bmi, full, two, w = d$weight, used = d$age > 35, unit = 5),
  clusters = measured(by_jackknife, d$bmi, full, two),
  logged = measured(by_glm, d$crp, short, two, x = log(d$crp)),
  multinomial = measured(by_vglm, d$bmi, short, by_sex),
  matched = measured(by_clogit, d$bmi, short, by_sex),
  factor = levelled(by_glm, factor(d$region), c("age", "sex"), by_sex),
  ordered = levelled(by_glm, relevel(d$dose, "low"), c("age", "sex"), by_sex, as.numeric(d$dose)),
  arm = levelled(by_glm, d$arm, c("age", "sex"), c(by_sex, list(age = d$age > median(d$age)))),
  ordinal = levelled(by_clm, d$arm, c("age", "sex"), by_sex),
  random = levelled(by_glmer, d$dose, c("age", "sex"), by_sex, as.numeric(d$dose)))

# Table 1
smd <- function(x, g) max(combn(split(x, g), 2, function(p) abs(mean(p[[1]]) - mean(p[[2]])) / sqrt((var(p[[1]]) + var(p[[2]])) / 2)))
smd_of_levels <- function(x, g) max(combn(split(factor(x), g), 2, function(p) {
  shares <- lapply(p, function(v) as.vector(prop.table(table(v)))[-1]); S <- lapply(shares, function(q) diag(q, length(q)) - q %o% q)
  gap <- shares[[1]] - shares[[2]]; sqrt(drop(gap %*% solve((S[[1]] + S[[2]]) / 2, gap)))
}))
plain <- function(g, t = d) list(
  age = c(oneway.test(t$age ~ g)$p.value, smd(t$age, g)), crp = c(kruskal.test(t$crp, g)$p.value, smd(t$crp, g)),
  sex = c(chisq.test(t$sex, g, correct = FALSE)$p.value, smd_of_levels(t$sex, g)), region = c(chisq.test(t$region, g, correct = FALSE)$p.value, smd_of_levels(t$region, g)))
mid_ranks <- function(x, w) sapply(x, function(v) sum(w[x < v]) + sum(w[x == v]) / 2) / sum(w)
surveyed <- function(by) {
  part <- update(design, g = factor(s[[by]]), r = mid_ranks(s$crp, s$weight))
  means <- function(v) { m <- svyglm(reformulate("g", v), part); f_test(coef(m)[-1], vcov(m)[-1, -1, drop = FALSE], degf(part)) }
  list(age = means("age"), crp = means("r"), sex = svychisq(~sex + g, part)$p.value[[1]], region = svychisq(~region + g, part)$p.value[[1]])
}
clustered <- function(by) {
  d$g <- factor(d[[by]]); G <- length(unique(d$site))
  shares <- function(x) {  # Rao and Scott's test, with each cluster's residuals scaled by its share of their group
    O <- table(x, d$g); N <- sum(O); sizes <- table(d$site, d$g)
    R <- t(sapply(rownames(sizes), function(k) {
      own <- table(factor(x)[d$site == k], d$g[d$site == k]); left <- sqrt(1 - colSums(own) / colSums(O))
      as.vector(sweep(own - sweep(prop.table(O, 2), 2, colSums(own), "*"), 2, left, "/")) / N
    }))
    grid <- expand.grid(a = rownames(O), b = colnames(O)); X <- model.matrix(~a + b, grid)
    C <- qr.resid(qr(X), model.matrix(~a * b, grid)[, -seq_len(ncol(X)), drop = FALSE]); D <- diag(N / as.vector(O))
    Delta <- solve(t(C) %*% D %*% C / N, t(C) %*% D %*% crossprod(R) %*% D %*% C); k <- sum(diag(Delta))^2 / sum(diag(Delta %*% Delta))
    df <- min(G - 1, sum(colSums(sizes)^2 / colSums(sizes^2) - 1))
    pf(chisq.test(O, correct = FALSE)$statistic[[1]] / sum(diag(Delta)), k, k * df, lower.tail = FALSE)
  }
  means <- function(x) {  # the jackknife, by leaving out each cluster
    b <- coef(lm(x ~ d$g))[-1]; moves <- matrix(sapply(unique(d$site), function(k) coef(lm(x ~ d$g, subset = d$site != k))[-1] - b), length(b))
    G <- ncol(moves); f_test(b, tcrossprod(moves) * (G - 1) / G, G - 1)
  }
  list(age = means(d$age), crp = means(rank(d$crp)), sex = shares(d$sex), region = shares(d$region))
}
few <- head(d, 18)
tables <- list(
  plain = list(y = plain(d$y), dose = plain(d$dose), bmi = plain(cut(d$bmi, quantile(d$bmi), include.lowest = TRUE))),
  survey = list(y = surveyed("y"), dose = surveyed("dose")), clusters = list(y = clustered("y"), dose = clustered("dose")),
  survey_figures = list(mean = unname(coef(svymean(~age, design))), sd = sqrt(unname(coef(svyvar(~age, design)))), percent = 100 * unname(coef(svymean(~region, design))),
                        quartiles = unname(Hmisc::wtd.quantile(s$crp, s$weight, c(.5, .25, .75), normwt = TRUE))),
  few = list(sex = fisher.test(few$sex, few$y)$p.value, region = fisher.test(few$region, few$y)$p.value, age = t.test(age ~ y, few)$p.value))
writeLines(toJSON(list(models = models, tables = tables), auto_unbox = TRUE, digits = I(12)), "paper.json")
